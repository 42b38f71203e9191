package ecosystem

import (
	"crypto/sha1"
	"fmt"
	"os"

	"asb/test/harness"
)

func maven() manager {
	return manager{
		name:     "maven",
		programs: "mvn javac keytool",
		publish:  publishJars,
		configure: func(w *harness.World, m *mirror) {
			trustSystemWide(w, m)
			w.Write(".mvn/jvm.config",
				"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home="+w.Home+"\n") // Java does not read $HOME
			w.Write("~/.m2/settings.xml", fmt.Sprintf(`<settings>
				<mirrors><mirror><id>company</id><mirrorOf>*</mirrorOf><url>%s</url></mirror></mirrors>
				<servers><server><id>company</id><username>me</username><password>%s</password></server></servers>`+
				`</settings>`, m.url, token))
		},
		sources: func(n int) files {
			return files{"pom.xml": pom("project", forDeps(n, "<dependency>"+coordinates("NAME")+"</dependency>"))}
		},
		install:  "mvn -B corp:runner:1.0.0:resolve",
		add:      "mvn -B corp:runner:1.0.0:resolve",
		run:      "mvn -B corp:runner:1.0.0:run",
		builds:   true,
		progress: `^\[INFO\] Download(ing|ed) from company`,
	}
}

// trustSystemWide does what update-ca-certificates does with a company's authority, until the test ends.
func trustSystemWide(w *harness.World, m *mirror) {
	for _, path := range []string{systemRoots, javaRoots} {
		old := w.Read(path)
		w.T.Cleanup(func() { harness.Must(w.T, os.WriteFile(path, []byte(old), 0)) })
	}
	w.Write(systemRoots, w.Read(systemRoots)+m.authority)
	w.Host("keytool -importcert -noprompt -cacerts -storepass changeit -alias company$$ -file ~/company.pem").OK()
}

func coordinates(name string) string {
	return "<groupId>corp</groupId><artifactId>" + name + "</artifactId><version>1.0.0</version>"
}

func pom(name, dependencies string) string {
	const central = "<id>central</id><url>https://gone.test/</url>" // so that nothing turns to the public one
	return "<project><modelVersion>4.0.0</modelVersion>" + coordinates(
		name,
	) + "<dependencies>" + dependencies + "</dependencies>" +
		"<repositories><repository>" + central + "</repository></repositories>" +
		"<pluginRepositories><pluginRepository>" + central + "</pluginRepository></pluginRepositories></project>\n"
}

// Maven does nothing without a plugin, and the usual ones need the public repository. This one has
// Maven resolve the dependencies, and its goal "run" then runs them.
const (
	runner = `public class Runner extends org.apache.maven.plugin.AbstractMojo {
		java.util.List<String> classpath = java.util.List.of();
		public void execute() {
			var urls = new java.net.URL[classpath.size()];
			try {
				for (int i = 0; i < urls.length; i++) urls[i] = new java.io.File(classpath.get(i)).toURI().toURL();
			} catch (java.io.IOException e) { throw new RuntimeException(e); }
			java.util.ServiceLoader.load(Runnable.class, new java.net.URLClassLoader(urls)).forEach(Runnable::run);
		} }`
	mojo = `<implementation>Runner</implementation><language>java</language>` +
		`<instantiationStrategy>per-lookup</instantiationStrategy>
		<requiresDependencyResolution>runtime</requiresDependencyResolution>`
	goals = `<goalPrefix>runner</goalPrefix><mojos><mojo><goal>resolve</goal>` + mojo +
		`</mojo><mojo><goal>run</goal>` + mojo + `
		<parameters><parameter><name>classpath</name><type>java.util.List</type></parameter></parameters>
		<configuration><classpath default-value="${project.runtimeClasspathElements}"/></configuration></mojo></mojos>`
)

func publishJars(m *mirror) {
	w := harness.New(m.t)
	w.Write("Runner.java", runner)
	for _, p := range packages() {
		w.Write(p.name+".java", p.fill(`public class NAME «implements Runnable» {
			public static String greeting() { return "NAME"« + " " + NEEDS.greeting()»; }
			public void run() { System.out.println(greeting()); } }`))
	}
	w.Host(`javac -proc:none -cp "$(dirname "$(realpath "$(command -v mvn)")")/../lib/*" *.java`).OK()
	put := func(path, content string) {
		m.put(path, content)
		m.put(path+".sha1", fmt.Sprintf("%x", sha1.Sum([]byte(content))))
	}
	for _, p := range packages() {
		put(p.fill("corp/NAME/1.0.0/NAME-1.0.0.pom"),
			p.fill(pom("NAME", "«<dependency>"+coordinates("NEEDS")+"</dependency>»")))
		put(p.fill("corp/NAME/1.0.0/NAME-1.0.0.jar"), m.zip(files{
			p.name + ".class": w.Read(p.name + ".class"), "META-INF/services/java.lang.Runnable": p.fill("«NAME»"),
		}))
	}
	put("corp/runner/1.0.0/runner-1.0.0.pom", pom("runner", ""))
	put("corp/runner/1.0.0/runner-1.0.0.jar", m.zip(files{
		"Runner.class":              w.Read("Runner.class"),
		"META-INF/maven/plugin.xml": "<plugin>" + coordinates("runner") + goals + "</plugin>",
	}))
	put("org/codehaus/plexus/plexus-utils/1.1/plexus-utils-1.1.jar",
		m.zip(files{"empty": ""})) // Maven 3.8 adds it to every plugin
}
