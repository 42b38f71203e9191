package ecosystem

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"

	"asb/test/harness"
)

func bundler() manager {
	return manager{
		name: "bundler", programs: "bundle", publish: publishGems,
		configure: func(w *harness.World, m *mirror) {
			w.Env = append(w.Env, "GEM_HOME="+w.Path("~/gems"), "SSL_CERT_FILE="+w.Path("~/company.pem"))
			w.Host(fmt.Sprintf(`bundle config set --global mirror.https://gems.test %s &&
				bundle config set --global mirror.test me:%s`, m.url, token)).
				OK()
			w.Write("Gemfile", "source 'https://gems.test'\ngem 'dep0'\n")
		},
		sources: func(n int) files { return files{"main.rb": forDeps(n, "require 'NAME'; puts NAME\n")} },
		install: "bundle install", add: "bundle add NAME", run: "bundle exec ruby main.rb",
		fetchesIntoHome: true, progress: `^Fetching `, ignored: `(?m)^(Using|Installing) `,
	}
}

const gemspec = `--- !ruby/object:Gem::Specification
name: NAME
version: !ruby/object:Gem::Version {version: 1.0.0}
platform: ruby
summary: NAME
authors: [test]
date: 2020-01-01 00:00:00.000000000 Z
files: [lib/NAME.rb]
require_paths: [lib]
specification_version: 4
«dependencies:
- !ruby/object:Gem::Dependency
  name: NEEDS
  type: :runtime
  requirement: !ruby/object:Gem::Requirement {requirements: [[">=", !ruby/object:Gem::Version {version: "0"}]]}
»`

// publishGems serves RubyGems' compact index.
func publishGems(m *mirror) {
	versions := "created_at: 2020-01-01T00:00:00Z\n---\n"
	for _, p := range packages() {
		gem := m.tar(files{
			"metadata.gz": m.gzip(p.fill(gemspec)),
			"data.tar.gz": m.gzip(
				m.tar(p.files(files{"lib/NAME.rb": "«require 'NEEDS'\n»def NAME; 'NAME'« + ' ' + NEEDS»; end\n"})),
			),
		})
		info := fmt.Sprintf(p.fill("---\n1.0.0 «NEEDS:>= 0»|checksum:%x\n"), sha256.Sum256([]byte(gem)))
		m.put(p.fill("gems/NAME-1.0.0.gem"), gem)
		m.put("info/"+p.name, info)
		versions += fmt.Sprintf("%s 1.0.0 %x\n", p.name, md5.Sum([]byte(info)))
	}
	m.put("versions", versions)
}
