package matrix

func (features) OwnSettings(c *cell) {
	c.Write("~/.config/go/env", "GOAMD64=v3\nGOAUTH="+planted+"\n")
	c.prints("a tool's settings are carried, less their credentials", "cat ~/.config/go/env", "GOAMD64=v3")
}
