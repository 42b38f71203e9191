package tools

import "testing"

func TestSettingsAreCarriedWhole(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "SOME_TOKEN=planted-too")
	w.Write("~/.npmrc", "node-linker=hoisted\r\nprefix=/planted\nnote=${SOME_TOKEN}\nother="+vendorsKey+"\n")
	w.Write("~/.pip/pip.conf", "\ufeff[install]\nonly-binary = :all:\n[global]\ntimeout = 1")
	w.Write("~/.config/pip/pip.conf", "[global]\ntimeout = 9\nproxy = http://planted\n")
	w.Write("~/.config/pypoetry/config.toml", "[solver]\nmin-release-age = 3\n[pypi-token]\na = 'planted'\n")
	w.Write("~/.cargo/config.toml", "[alias]\nb = 'build'\n[env]\nMODE = 'fast'\nAPI_KEY = 'planted'\n")
	w.Write("~/.config/go/env", "GOAMD64=v3\nGOAUTH=planted\n")
	w.Write("~/.gradle/gradle.properties", "org.gradle.jvmargs=-Xmx2g \\\n  -Xss4m\nsigning.password=planted\n")
	w.Write("~/.m2/settings.xml", "<settings><offline>true</offline><proxies><proxy><host>planted</host></proxy>"+
		"</proxies><profiles><profile><properties><a.token>planted</a.token><b>c</b></properties></profile></profiles>"+
		"</settings>")
	const read = "cd; cat .npmrc .config/*/*.conf .config/py*/* .cargo/*.toml .config/go/env .gradle/*.prop* .m2/*.xml"
	w.Inside(read).OK().Lacks("planted", "timeout = 1").Has(
		"node-linker=hoisted", "only-binary = :all:", "timeout = 9", "min-release-age = 3", "b = 'build'",
		"MODE = 'fast'", "GOAMD64=v3", "-Xmx2g -Xss4m", "<offline>true<", "<b>c<",
		"other in your .npmrc is not carried in")
	w.Inside("true").Silent()
}

func TestWhatYourSettingsNameComesIntoView(t *testing.T) {
	w := world(t)
	for _, name := range []string{"constraints.txt", "wheels/a.whl", "wrapper"} {
		w.Write("~/mine/"+name, "named "+name+"\n")
	}
	w.Write("~/mine/beside", "planted")
	w.Write("~/mine/client.pem", "planted")
	w.Write("~/mine/logins.txt", "password = planted")
	w.Write("~/mine/word", "planted")
	w.Write("~/.gitconfig", "[alias]\nx = !cat ~/mine/word\n")
	mine := w.Path("~/mine")
	w.Write("~/.config/pip/pip.conf", "[install]\nconstraint = ~/mine/constraints.txt\nfind-links = "+mine+"/wheels\n"+
		"requirement = "+mine+"/logins.txt\nclient-cert = "+mine+"/client.pem\nsrc = "+mine+"\n")
	w.Write("~/.cargo/config.toml", "[build]\nrustc-wrapper = '"+mine+"/wrapper'\n")
	w.Write(".cargo/config.toml", "[build]\nrustc = '"+mine+"/beside'\n")
	w.Inside("cat ~/mine/* ~/mine/*/*").Lacks("planted").
		Has("named constraints.txt", "named wheels/a.whl", "named wrapper", "logins.txt, which is left out")
}

func TestALoginGoesWhereOnlyYouHaveSaid(t *testing.T) {
	w := world(t)
	w.Write("~/.m2/settings.xml", "<settings><servers><server><id>a</id><password>planted-a</password></server>"+
		"<server><id>b</id><password>planted-b</password></server></servers></settings>")
	w.Write("~/.gradle/gradle.properties", "oneUsername=ada\nonePassword=planted-1\ngpr.key=planted-2\n"+
		"ownUrl=https://own.test/m2\nownPassword=planted-3\npushPassword=planted-4\n")
	w.Write("build.gradle.kts", `repositories {
		maven { name = "one"; url = uri("https://one.test/m2"); credentials(PasswordCredentials::class) }
		maven("https://two.test/m2") { credentials { password = findProperty("gpr.key") as String } }
	}
	publishing { repositories { maven { name = "push"; url = uri("https://push.test") } } }`)
	pom := func(id, host string) string {
		return "<project><repositories><repository><id>" + id + "</id><url>https://" + host +
			"/m2</url></repository></repositories></project>"
	}
	w.Write("pom.xml", pom("a", "a.test"))
	w.Inside("cat ~/.m2/settings.xml ~/.gradle/gradle.properties").OK().Lacks("planted", "pushPassword", "<id>b<").
		Has("<password>", "onePassword=", "gpr.key=", "ownPassword=", "oneUsername=ada")
	for _, id := range []string{"a", "b"} {
		w.Inside("echo '" + pom(id, "other.test") + "' >pom.xml").OK()
		w.Asb("exec", "--dry-run", "true").OK().Lacks("[other.test", "push.test").
			Has("[a.test", "[one.test", "[two.test", "[own.test", "other.test/m2")
	}
}

func TestGitKeepsYourAttributesAndFilters(t *testing.T) {
	w := world(t, "git")
	w.Write("~/filters/strip", "#!/bin/sh\nsed s/output/stripped/\n")
	w.Write("~/.config/git/attributes", "*.txt text=auto\n*.nb filter=strip\n")
	w.Write("~/.gitconfig", "[filter \"strip\"]\nclean = ~/filters/strip\n[diff]\ncontext = 7\n"+
		"[github]\ntoken = planted\n"+
		"[http]\nextraHeader = planted\n[url \"git@example.com:\"]\n"+
		"insteadOf = https://example.com/\ninsteadOf = ex:\n")
	w.Host("chmod +x ~/filters/strip; git init -q; printf 'a\\r\\n' >a.txt; echo output | tee a.nb >b.own").OK()
	w.Inside("git add a.* 2>/dev/null; git show :a.txt :a.nb; git config diff.context").Prints("a\nstripped\n7")
	w.Inside("cat ~/.gitconfig").OK().Lacks("planted")
	w.Inside("git ls-remote --get-url https://example.com/a; git ls-remote --get-url ex:a").
		Prints("https://example.com/a\nhttps://example.com/a")

	w.Write("~/other/strip", "#!/bin/sh\nsed s/output/stripped/\n")
	w.Write(".gitattributes", "*.own filter=own\n")
	w.Host("chmod +x ~/other/strip; git config filter.own.clean ~/other/strip").OK()
	w.Inside("git add b.own").Fails()
	w.Inside("git add b.own; git show :b.own", "--ro", w.Path("~/other")).Prints("stripped")
}

func TestAHookThatIsOutOfViewFails(t *testing.T) {
	w := world(t, "git")
	w.Write("~/hooks/pre-commit", "#!/bin/sh\necho checked\n")
	w.Host("chmod +x ~/hooks/*; git init -q; git config core.hooksPath ~/hooks").OK()
	const commit = "git -c user.name=Ada -c user.email=ada@example.com commit -q --allow-empty -m a"
	w.Inside("git status -s").OK().Silent()
	w.Inside(commit).Fails().Has("pre-commit is out of view", "--ro "+w.Path("~/hooks"))
	w.Inside(commit, "--ro", w.Path("~/hooks")).OK().Has("checked")
	w.Host("git config core.hooksPath").Prints(w.Path("~/hooks"))
}
