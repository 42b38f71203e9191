package known

import "time"

// An Age is how some versions of a package manager are told to hold back young releases.
type Age struct {
	Since, Until string // the versions that it is for; Until is the first that it is not
	IfUnknown    bool   // it is used when asb cannot tell the version

	File string        // the Path of the Settings in which it is set
	Key  string        // dotted
	Unit time.Duration // of its value; 0 if that is a date, which suits only a short command

	Exclude    string        // the key that lists the packages to which it does not apply
	Lockfile   string        // a switch without which the lockfile's versions are held back too
	Own        time.Duration // what the manager waits by itself; asb only ever lengthens that
	NeedsTimes bool          // it fails on a registry that gives no times of release

	Rivals  string // the settings with which the user has decided the matter, in any spelling
	User    string // the Paths of the Settings that can hold those
	Project string // and the project's files
}

const day = 24 * time.Hour

// npmAges has a date for the versions in which min-release-age is missing, has no exceptions, or
// breaks the install of a git dependency.
func npmAges() []Age {
	date := Age{
		Until: "11.17", IfUnknown: true, File: ".asb/npmrc", Key: "before",
		Rivals: "min-release-age before enjoy-by", User: ".npmrc .asb/npmrc", Project: ".npmrc",
	}
	days := date
	days.Since, days.Until, days.IfUnknown = date.Until, "", false
	days.Key, days.Unit, days.Exclude = "min-release-age", day, "min-release-age-exclude"
	return []Age{date, days}
}

func pnpmAges() []Age {
	const (
		user    = ".npmrc .config/pnpm/rc .config/pnpm/config.yaml"
		project = ".npmrc pnpm-workspace.yaml"
	)
	return []Age{
		{
			Since: "10.16", Until: "11", IfUnknown: true,
			File: ".config/pnpm/rc", Key: "minimum-release-age", Unit: time.Minute,
			Exclude: "minimum-release-age-exclude", NeedsTimes: true,
			Rivals: "minimum-release-age", User: user, Project: project,
		},
		{
			Since: "11.3", IfUnknown: true,
			File: ".config/pnpm/config.yaml", Key: "minimumReleaseAge", Unit: time.Minute,
			Exclude: "minimumReleaseAgeExclude", Lockfile: "trustLockfile", Own: day,
			// trustLockfile would loosen a trust policy of the user's.
			Rivals: "minimum-release-age trust-policy", User: user, Project: project,
		},
	}
}

func yarnAges() []Age {
	early := Age{
		Since: "4.10", Until: "4.15",
		File: ".yarnrc.yml", Key: "npmMinimalAgeGate", Unit: time.Minute,
		Exclude: "npmPreapprovedPackages", NeedsTimes: true,
		Rivals: "npm-minimal-age-gate no-time-gate", User: ".yarnrc.yml", Project: ".yarnrc.yml",
	}
	later := early
	later.Since, later.Until, later.Own = early.Until, "", day
	return []Age{early, later}
}

func bunAges() []Age {
	return []Age{{
		Since: "1.3", IfUnknown: true,
		File: ".bunfig.toml", Key: "install.minimumReleaseAge", Unit: time.Second,
		Exclude: "install.minimumReleaseAgeExcludes",
		Rivals:  "minimum-release-age", User: ".bunfig.toml", Project: "bunfig.toml",
	}}
}
