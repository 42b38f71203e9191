package doctor

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/sandbox/limits"
	"asb/internal/store"
	"asb/internal/text"
)

func caps(statuses []limits.Status) []Result {
	var results []Result
	for _, s := range statuses {
		r := Result{Name: "--" + string(s.Kind), Status: OK, Detail: "capped by " + string(s.Mechanism)}
		switch {
		case s.Skipped != "":
			r.Status, r.Detail, r.Fix = Skipped, s.Skipped, capsFix
		case s.Slack != "":
			r.Status, r.Detail, r.Fix = Warning, r.Detail+", as no cgroup is delegated: "+s.Slack, capsFix
		}
		results = append(results, r)
	}
	return results
}

func checkConfig(flags *config.Flags) Result {
	state, err := store.Open()
	if err != nil {
		return outcome(err, "")
	}
	// Where there is no project, as in the home itself, the user's config is still worth checking.
	project, _ := host.FindProject(state)
	loaded, err := config.Load(project.Sources(state, flags))
	if err != nil {
		return outcome(err, "")
	}
	detail := "there is none, so the defaults apply"
	for _, file := range loaded.Files {
		if file.Pending() {
			return Result{Status: Warning, Detail: file.Name() + " waits for approval", Fix: "asb trust"}
		}
		if file.Exists {
			detail = "valid"
		}
	}
	return outcome(nil, detail)
}

func checkState() Result {
	dir, err := store.Open()
	if err != nil {
		return outcome(err, "")
	}
	trial, err := os.MkdirTemp(string(dir), "doctor")
	if err = errors.Join(err, os.RemoveAll(trial)); err != nil {
		return outcome(hint.With(err, "set XDG_STATE_HOME to a directory that you can write"), "")
	}
	if info, err := os.Stat(string(dir)); err == nil && info.Mode().Perm()&0o077 != 0 {
		return Result{
			Status: Warning,
			Detail: "other users can look into " + string(dir),
			Fix:    "chmod 700 " + text.Quote(string(dir)),
		}
	}
	return outcome(nil, string(dir))
}

// checkReflinks clones a file of the current directory, so that it creates nothing there.
func checkReflinks() Result {
	entries, _ := os.ReadDir(".")
	at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return e.Type().IsRegular() })
	if at < 0 {
		return Result{Status: Skipped, Detail: "there is no file here to try"}
	}
	dir, err := store.Open()
	if err == nil {
		err = tryClone(entries[at].Name(), string(dir))
	}
	if err != nil {
		return Result{
			Status: Skipped, Detail: fmt.Sprintf("%v, so the first asb run copies every byte", err),
			Fix: "keep the project and XDG_STATE_HOME on one Btrfs, XFS or APFS volume",
		}
	}
	return outcome(nil, "asb run's copies share the project's blocks")
}
