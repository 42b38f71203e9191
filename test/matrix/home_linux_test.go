package matrix

const planted = "planted-and-private"

func (features) Home() dimension {
	return dimension{name: "home", values: []value{
		{name: "project"},
		{name: "tmp", prepare: func(c *cell) { c.flag("--home", "tmp") }},
		{name: "named", prepare: func(c *cell) {
			c.Write("~/named/own", "")
			c.flag("--home", c.Path("~/named"))
			c.changes("~/named")
		}},
	}}
}

func (features) Identity() dimension {
	return dimension{name: "user", values: []value{
		{name: "own"},
		{
			name:    "other",
			prepare: func(c *cell) { c.Env = append(c.Env, "ASB_USER=guest", "ASB_UID=1234", "ASB_GID=1234") },
		},
	}}
}

func (features) Account(c *cell) {
	const script = `echo $(id -un) $(id -u) "$HOME"`
	want := "guest 1234 /home/guest"
	if c.is("user=own") {
		want = c.output(script)
	}
	c.prints("the user has a name and a home", script, want)
}

func (features) PrivateHome(c *cell) {
	c.prints("the home takes a write", "echo kept > ~/note && cat ~/note", "kept")
	c.afterwards(func() {
		want := "kept"
		if c.is("home=tmp") || c.is("mode=run") {
			want = "gone"
		}
		const look = "cat ~/note || echo gone"
		if c.is("agent=claude") && !c.is("home=named") {
			c.Inside(look, append([]string{"--agent", "claude"}, c.flags...)...).OK().Prints(want)
			want = "gone" // other commands have another home
		}
		c.Inside(look, c.flags...).OK().Prints(want)
		if c.Exists("~/named/note") != (c.is("home=named") && !c.is("mode=run")) {
			c.T.Error("the note is not in the home that was asked for")
		}
	})
}

func (features) Hidden(c *cell) {
	c.Write("~/.ssh/id_ed25519", planted)
	c.Write(".env", planted)
	c.Write(".env.example", "example")
	c.setenv("UNLISTED_TOKEN", planted)
	c.refuses("the key is out of reach", "cat "+c.Path("~/.ssh/id_ed25519"))
	c.prints(".env is empty, and its example is not", "cat .env .env.example", "example")
	c.refuses(".env cannot be written", "echo changed > .env")
	c.refuses(".env cannot be moved", "mv .env moved")
	c.prints("only listed variables pass", `echo "$UNLISTED_TOKEN$LANG"`, "C.UTF-8")
	c.afterwards(func() { c.result.Lacks(planted) })
}
