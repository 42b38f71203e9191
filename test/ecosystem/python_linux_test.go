package ecosystem

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"strings"

	"asb/test/harness"
)

func pythonManagers() []manager {
	program := func(n int) files { return files{"main.py": forDeps(n, "import NAME; print(NAME.greeting)\n")} }
	return []manager{
		{
			name:     "pip",
			quick:    true,
			programs: "python3 pip3",
			publish:  publishWheels,
			configure: func(w *harness.World, m *mirror) {
				w.Write(
					"~/.config/pip/pip.conf",
					fmt.Sprintf("[global]\nindex-url = %ssimple\ncert = %s\ndisable-pip-version-check = true\n",
						m.login(), w.Path("~/company.pem")),
				)
				w.Host("python3 -m venv --without-pip --system-site-packages .venv").
					OK()
					// a pip of its own takes seconds
				w.Env = append(w.Env, "VIRTUAL_ENV="+w.Path(".venv"))
				addToPath(w, w.Path(".venv/bin"))
			},
			sources: func(n int) files {
				sources := program(n)
				sources["requirements.txt"] = forDeps(n, "NAME==1.0.0\n")
				return sources
			},
			install:  "python -m pip install -r requirements.txt",
			add:      "python -m pip install NAME",
			run:      "python main.py",
			volatile: `\.pyc$`,
		},
		{
			name: "uv", tools: "uv", programs: "python3", publish: publishWheels,
			configure: func(w *harness.World, m *mirror) {
				w.Env = append(w.Env, "SSL_CERT_FILE="+w.Path("~/company.pem"))
				w.Write(
					"~/.config/uv/uv.toml",
					fmt.Sprintf("python-downloads = \"never\"\n[[index]]\nurl = \"%ssimple\"\ndefault = true\n",
						m.login()),
				)
				w.Write(
					"pyproject.toml",
					"[project]\nname = \"project\"\nversion = \"1.0.0\"\nrequires-python = \">=3.8\"\n"+
						"dependencies = [\"dep0\"]\n",
				)
			},
			sources: program,
			install: "uv sync", add: "uv add NAME", run: "uv run main.py",
			volatile: `\.pyc$`,
		},
	}
}

func publishWheels(m *mirror) {
	for _, p := range packages() {
		const info = "NAME-1.0.0.dist-info/"
		content := p.files(files{
			"NAME.py": "«import NEEDS\n»greeting = 'NAME'« + ' ' + NEEDS.greeting»\n" +
				"def main(): print(greeting)\n",
			info + "METADATA":         "Metadata-Version: 2.1\nName: NAME\nVersion: 1.0.0\n«Requires-Dist: NEEDS\n»",
			info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			info + "entry_points.txt": "[console_scripts]\nNAME = NAME:main\n",
			info + "RECORD": "NAME.py,,\n" + info + "METADATA,,\n" + info + "WHEEL,,\n" + info +
				"entry_points.txt,,\n" + info + "RECORD,,\n",
		})
		name, wheel := p.fill("NAME-1.0.0-py3-none-any.whl"), m.zip(content)
		m.put("files/"+name, wheel)
		m.put(
			"simple/"+p.name+"/",
			fmt.Sprintf(`<!DOCTYPE html><html><body><a href="../../files/%s#sha256=%x">%[1]s</a></body></html>`, name,
				sha256.Sum256([]byte(wheel))),
		)
	}
}

func micromamba() manager {
	return manager{
		name:     "micromamba",
		tools:    "micromamba",
		programs: "bzip2",
		publish:  publishToChannel,
		configure: func(w *harness.World, m *mirror) {
			w.Write("~/.condarc",
				fmt.Sprintf("channels:\n  - %schannel\nssl_verify: %s\n", m.login(), w.Path("~/company.pem")))
			w.Write("env/conda-meta/history", "")
		},
		sources: func(n int) files {
			return files{
				"main.sh":         forDeps(n, "NAME\n"),
				"environment.yml": "dependencies:\n" + forDeps(n, "  - NAME\n"),
			}
		},
		install: "micromamba install -y -p ./env -f environment.yml",
		add:     "micromamba install -y -p ./env NAME",
		run:     "micromamba run -p ./env sh main.sh",
	}
}

func publishToChannel(m *mirror) {
	const index = `"name": "NAME", "version": "1.0.0", "build": "0", "build_number": 0, "noarch": "generic", ` +
		`"subdir": "noarch", "depends": [«"NEEDS"»]`
	w := harness.New(m.t)
	var records []string
	for _, p := range packages() {
		w.Write("package.tar", m.tar(p.files(files{
			"bin/NAME":        "#!/bin/sh\necho NAME« $(NEEDS)»\n",
			"info/index.json": "{" + index + "}",
			"info/files":      "bin/NAME\n",
		})))
		name, archive := p.fill("NAME-1.0.0-0.tar.bz2"), w.Host("bzip2 <package.tar").OK().Stdout
		m.put("channel/noarch/"+name, archive)
		records = append(records, fmt.Sprintf(`%q: {%s, "size": %d, "md5": "%x", "sha256": "%x"}`,
			name, p.fill(index), len(archive), md5.Sum([]byte(archive)), sha256.Sum256([]byte(archive))))
	}
	m.put("channel/noarch/repodata.json",
		`{"info": {"subdir": "noarch"}, "packages": {`+strings.Join(records, ",")+`}}`)
	for _, platform := range []string{"linux-64", "linux-aarch64"} {
		m.put("channel/"+platform+"/repodata.json", `{"packages": {}}`)
	}
}
