package ecosystem

import (
	"crypto/sha256"
	"fmt"

	"asb/test/harness"
)

func goManagers() []manager {
	usual := manager{
		name: "go", programs: "go", publish: publishModules, configure: configureGo,
		sources: func(n int) files {
			return files{
				"main.go": "package main\n" + forDeps(n, "import \"mirror.test/NAME\"\n") + "func main() {\n" + forDeps(
					n,
					"println(NAME.Greeting)\n",
				) + "}\n",
			}
		},
		install: "go mod download all", add: "go get mirror.test/NAME@v1.0.0", run: "go run .",
	}
	// An empty build cache costs seconds, on each side.
	quick := usual
	quick.name, quick.quick, quick.scratch = "go-with-a-warm-cache", true, `^\.gocache$`
	quick.configure = func(w *harness.World, m *mirror) {
		configureGo(w, m)
		w.Host("cp -R " + toolsDir() + "/gocache .gocache || true").OK() // without it the test is only slower
		w.Env = append(w.Env, "GOCACHE="+w.Path(".gocache"))
	}
	return []manager{usual, quick}
}

func configureGo(w *harness.World, m *mirror) {
	w.Env = append(w.Env, "SSL_CERT_FILE="+w.Path("~/company.pem"))
	w.Write("~/.config/go/env", "GOPROXY="+m.login()+"\nGONOSUMDB=mirror.test\n")
	w.Write("~/.config/go/telemetry/mode", "off") // its child process would outlive the command
	w.Write("go.mod",
		"module project\ngo 1.21\nrequire mirror.test/dep0 v1.0.0\nrequire mirror.test/lib0 v1.0.0 // indirect\n")
}

func publishModules(m *mirror) {
	const mod = "module mirror.test/NAME\ngo 1.21\n«require mirror.test/NEEDS v1.0.0\n»"
	for _, p := range packages() {
		at := p.fill("mirror.test/NAME/@v/")
		m.put(at+"list", "v1.0.0\n")
		m.put(at+"v1.0.0.info", `{"Version": "v1.0.0"}`)
		m.put(at+"v1.0.0.mod", p.fill(mod))
		m.put(at+"v1.0.0.zip", m.zip(p.files(files{
			"mirror.test/NAME@v1.0.0/go.mod": mod,
			"mirror.test/NAME@v1.0.0/NAME.go": "package NAME\n«import \"mirror.test/NEEDS\"\n" +
				"»const Greeting = \"NAME\"« + \" \" + NEEDS.Greeting»\n",
		})))
	}
}

func cargo() manager {
	return manager{
		name:     "cargo",
		tools:    "rust",
		programs: "cc",
		publish:  publishCrates,
		configure: func(w *harness.World, m *mirror) {
			w.Write("~/.cargo/config.toml", fmt.Sprintf(`source.crates-io.replace-with = "company"
				registries.company.index = "sparse+%sindex/"
				registry.global-credential-providers = ["cargo:token"]
				http.cainfo = %q`, m.url, w.Path("~/company.pem")))
			w.Write("~/.cargo/credentials.toml", fmt.Sprintf("[registries.company]\ntoken = %q\n", token))
			w.Write(
				"Cargo.toml",
				"[package]\nname = \"project\"\nversion = \"1.0.0\"\nedition = \"2021\"\n\n[dependencies]\n"+
					"dep0 = \"1\"\n",
			)
		},
		sources: func(n int) files {
			return files{"src/main.rs": "fn main() {\n" + forDeps(n, "println!(\"{}\", NAME::greeting());\n") + "}\n"}
		},
		install:  "cargo fetch",
		add:      "cargo add NAME",
		run:      "cargo run",
		progress: "^(Downloading|Downloaded|Updating `company` index)",
		volatile: `^target/`,
		scratch:  `^target/debug/incremental|\.rcgu\.o$`,
	}
}

func publishCrates(m *mirror) {
	m.put("index/config.json", fmt.Sprintf(`{"dl": "%scrates/{crate}", "auth-required": true}`, m.url))
	for _, p := range packages() {
		crate := m.gzip(m.tar(p.files(files{
			"NAME-1.0.0/Cargo.toml": "[package]\nname = \"NAME\"\nversion = \"1.0.0\"\nedition = \"2021\"\n" +
				"«[dependencies]\nNEEDS = \"1\"\n»",
			"NAME-1.0.0/src/lib.rs": `pub fn greeting() -> String { String::from("NAME")« + " " + ` +
				`&NEEDS::greeting()» }`,
		})))
		const needs = `«{"name": "NEEDS", "req": "^1", "features": [], "optional": false, "default_features": true, ` +
			`"kind": "normal"}»`
		m.put("crates/"+p.name, crate)
		m.put(
			"index/"+p.name[:2]+"/"+p.name[2:4]+"/"+p.name,
			fmt.Sprintf(
				p.fill(`{"name": "NAME", "vers": "1.0.0", "features": {}, "cksum": "%x", "deps": [`+needs+"]}\n"),
				sha256.Sum256([]byte(crate)),
			),
		)
	}
}
