//go:build largetools

package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestChromiumRendersAPage(t *testing.T) {
	w := world(t, "chromium")
	w.Write("page.html", "<script>document.write('sum ' + (40 + 2))</script>")
	w.Inside(`chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking `+
		`--disable-component-update \
		--disable-sync --dump-dom file://$PWD/page.html`, "--no-network").
		OK().
		Has("sum 42")
}

func TestJavaLoadsALibraryFromTmp(t *testing.T) {
	w := world(t, "java", "cc")
	w.Write("t.c", "int Java_T_answer(void) { return 42; }\n")
	w.Write("T.java", `import java.nio.file.*;
		class T { static native int answer();
			public static void main(String[] a) throws Exception {
				Path p = Files.createTempFile("t", ".so");
				System.load(Files.copy(Path.of("t.so"), p, StandardCopyOption.REPLACE_EXISTING).toString());
				System.out.println(answer() + " " + System.getProperty("user.home")); } }`)
	w.Host("cc -shared -fPIC -o t.so t.c").OK()
	w.Asb("exec", "--", "java", "T.java").OK().Prints("42 " + w.Home)
	w.Asb("run", "--", "java", "T.java").OK().Has("42 " + w.Home)
}

func TestGoInstall(t *testing.T) {
	w := world(t, "go")
	w.Write("~/go/bin/mine", "#!/bin/sh\n")
	w.Write("go.mod", "module example.com/hello\n")
	w.Write("main.go", "package main\n\nfunc main() { println(\"hello\") }\n")
	w.Inside("go install . && hello").OK().Has("hello")
	w.Host("ls ~/go/bin").Prints("mine")
}

func TestPipInstallUser(t *testing.T) {
	w := world(t, "python3", "pip")
	w.Write("~/.local/bin/mine", "#!/bin/sh\n")
	onPath(w, "~/.local/bin")
	for name, content := range map[string]string{
		"hello.py":                           "def main(): print('hello')\n",
		"hello-1.dist-info/METADATA":         "Metadata-Version: 2.1\nName: hello\nVersion: 1\n",
		"hello-1.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
		"hello-1.dist-info/entry_points.txt": "[console_scripts]\nhello = hello:main\n",
		"hello-1.dist-info/RECORD":           "",
	} {
		w.Write(name, content)
	}
	w.Host("python3 -m zipfile -c hello-1-py3-none-any.whl hello.py hello-1.dist-info && rm -r hello.py *-info").OK()
	w.Inside("PIP_BREAK_SYSTEM_PACKAGES=1 pip install -q --user --no-index *.whl && hello").OK().Prints("hello")
	w.Host("ls ~/.local/bin").Prints("mine")
}

func TestMavenMirrorWithAPassword(t *testing.T) {
	w := world(t, "mvn")
	const parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>"
	mirror := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "planted-password" {
			rw.Header().Set("WWW-Authenticate", `Basic realm="mirror"`)
			rw.WriteHeader(http.StatusUnauthorized)
		} else if strings.HasSuffix(r.URL.Path, ".pom") {
			fmt.Fprint(rw, "<project><modelVersion>4.0.0</modelVersion>"+parent+"<packaging>pom</packaging></project>")
		} else {
			http.NotFound(rw, r)
		}
	}))
	defer mirror.Close()
	w.Write(
		"~/.m2/settings.xml",
		`<settings><servers><server><id>m</id><username>ada</username><password>planted-password</password></server>`+
			`</servers>
		<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>`+strings.Replace(mirror.URL, "127.0.0.1", "mirror.test",
			1)+`</url></mirror></mirrors></settings>`,
	)
	w.Write("pom.xml",
		"<project><modelVersion>4.0.0</modelVersion><parent>"+parent+"</parent><artifactId>a</artifactId></project>")
	w.Inside("mvn -B validate && cat ~/.m2/settings.xml", "--add-host", "mirror.test:127.0.0.1").
		OK().
		Has("BUILD SUCCESS").
		Lacks("planted", "Unrecognised")
}
