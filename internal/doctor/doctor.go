// Package doctor finds out, by trying, whether asb can run on this machine, and then proves the
// protections in a real sandbox.
package doctor

import (
	"fmt"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/sandbox/limits"
)

// A Status is the outcome of a check.
type Status string

// The statuses. Only Failed means that asb cannot run, or cannot be relied on.
const (
	OK      Status = "ok"
	Warning Status = "warning" // it works, with a limit
	Skipped Status = "skipped" // an optional layer is missing, or the check could not be made
	Failed  Status = "failed"
)

// A Result is one line of the report.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix"`              // empty if there is nothing to do
	Script string `json:"script,omitempty"` // commands to paste, where the fix takes several lines
}

// A Report is every result, in the order in which they were found.
type Report struct {
	SchemaVersion int      `json:"schemaVersion"`
	OK            bool     `json:"ok"`
	Checks        []Result `json:"checks"`
}

// A check tries one thing. Its Result needs no Name.
type check struct {
	name  string
	needs string // a check that must not have failed
	run   func() Result
}

// Run makes every check. flags may name a config file.
func Run(flags *config.Flags) Report {
	results := append(runChecks(essentials()), extras()...)
	canStart := !anyFailed(results)
	results = append(results, caps(limits.Probe())...)
	results = append(results, runChecks([]check{
		{name: "state directory", run: checkState},
		{name: "config", needs: "state directory", run: func() Result { return checkConfig(flags) }},
		{name: "reflinks", needs: "state directory", run: checkReflinks},
	})...)
	results = append(results, checkShims()...)
	if canStart {
		results = append(results, prove()...)
	} else {
		results = append(results, Result{Name: "sandbox", Status: Skipped, Detail: "it cannot start"})
	}
	return Report{SchemaVersion: 1, OK: !anyFailed(results), Checks: results}
}

// Diagnose adds to the error of a failed start what the machine lacks, if it lacks anything.
func Diagnose(err error) error {
	if err == nil {
		return nil
	}
	for _, r := range runChecks(essentials()) {
		if r.Status != Failed {
			continue
		}
		err = fmt.Errorf("%s: %s (%w)", r.Name, r.Detail, err)
		if r.Fix == "" || r.Script != "" {
			return hint.With(err, "for the fix, run: asb doctor")
		}
		return hint.With(err, "%s", r.Fix)
	}
	return err
}

func runChecks(checks []check) []Result {
	var results []Result
	blocked := map[string]string{}
	for _, c := range checks {
		var r Result
		if cause := blocked[c.needs]; cause != "" {
			r, blocked[c.name] = Result{Status: Skipped, Detail: "needs " + cause}, cause
		} else {
			r = c.run()
		}
		if r.Status == Failed {
			blocked[c.name] = c.name
		}
		r.Name = c.name
		results = append(results, r)
	}
	return results
}

func anyFailed(results []Result) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Status == Failed })
}

func outcome(err error, detail string) Result {
	if err != nil {
		return Result{Status: Failed, Detail: err.Error(), Fix: strings.Join(hint.Of(err), "; ")}
	}
	return Result{Status: OK, Detail: detail}
}
