package doctor

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"

	moby "github.com/moby/profiles/seccomp"
	libseccomp "github.com/seccomp/libseccomp-golang"

	"asb/test/harness"
)

const profileFile = "profile.json"

// loadProfile puts on this process the filter that an engine makes of a profile, for a container
// without capabilities.
func loadProfile() error {
	var profile moby.Seccomp
	data, err := os.ReadFile(profileFile)
	if err := errors.Join(err, json.Unmarshal(data, &profile)); err != nil {
		return err
	}
	refuse := libseccomp.ActErrno.SetReturnCode(int16(*profile.DefaultErrnoRet))
	filter, err := libseccomp.NewFilter(refuse)
	if err != nil {
		return err
	}
	for _, rule := range profile.Syscalls {
		err = errors.Join(err, addRule(filter, rule, refuse))
	}
	return errors.Join(err, filter.Load())
}

func addRule(filter *libseccomp.ScmpFilter, rule *moby.Syscall, byDefault libseccomp.ScmpAction) (err error) {
	action := libseccomp.ActAllow
	if rule.ErrnoRet != nil {
		action = libseccomp.ActErrno.SetReturnCode(int16(*rule.ErrnoRet))
	}
	if action == byDefault {
		return nil
	}
	if only := rule.Includes; only != nil {
		otherArch := len(only.Arches) > 0 && !slices.Contains(only.Arches, runtime.GOARCH)
		if len(only.Caps) > 0 || otherArch {
			return nil
		}
	}
	operators := map[string]libseccomp.ScmpCompareOp{
		"SCMP_CMP_EQ": libseccomp.CompareEqual, "SCMP_CMP_NE": libseccomp.CompareNotEqual,
		"SCMP_CMP_LT": libseccomp.CompareLess, "SCMP_CMP_MASKED_EQ": libseccomp.CompareMaskedEqual,
	}
	var conditions []libseccomp.ScmpCondition
	for _, arg := range rule.Args {
		conditions = append(
			conditions,
			libseccomp.ScmpCondition{
				Argument: arg.Index,
				Op:       operators[string(arg.Op)],
				Operand1: arg.Value,
				Operand2: arg.ValueTwo,
			},
		)
	}
	for _, name := range rule.Names {
		if call, unknown := libseccomp.GetSyscallFromName(name); unknown == nil {
			err = errors.Join(err, filter.AddRuleConditional(call, action, conditions))
		}
	}
	return err
}

func TestThePrintedProfileIsEnoughAndEachAddedCallIsNeeded(t *testing.T) {
	w := harness.New(t)
	under := func(profile *moby.Seccomp, args ...string) harness.Result {
		data, err := json.Marshal(profile)
		harness.Must(t, err)
		w.Write(profileFile, string(data))
		return asbWithout(w, "what a profile refuses", args...)
	}
	under(moby.DefaultProfile(), "doctor").Exits(1).
		Has("a seccomp filter", "asb doctor --seccomp-profile").
		Lacks("seccomp=unconfined")

	printed := new(moby.Seccomp)
	harness.Must(t, json.Unmarshal([]byte(w.Asb("doctor", "--seccomp-profile").OK().Silent().Stdout), printed))
	w.Write(".env", "planted")
	under(printed, "doctor").OK()
	under(printed, "run", "--", "sh", "-c", "echo made >file; cat file .env").OK().Has("made").Lacks("planted")

	added := printed.Syscalls[len(printed.Syscalls)-1]
	all := added.Names
	for i, name := range all {
		added.Names = slices.Delete(slices.Clone(all), i, i+1)
		if under(printed, "doctor").Status == 0 {
			t.Errorf("asb does not need %s", name)
		}
	}
}
