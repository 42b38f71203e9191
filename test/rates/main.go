// Rates measures the classifier of variables. Each argument is a file of lines NAME=value, in which a line
// that holds a credential starts with "!". It prints the errors by name, and never a value.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"asb/internal/credential"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

func main() {
	public := known.Words(func(t known.Toolchain) string { return t.PublicVariables })
	for _, path := range os.Args[1:] {
		data, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		all, wrong := map[bool]int{}, map[bool][]string{}
		for line := range strings.Lines(string(data)) {
			pair, secret := strings.CutPrefix(strings.TrimSpace(line), "!")
			name, value, _ := strings.Cut(pair, "=")
			judge := credential.Variable
			if rule.MatchesName(public, name) {
				judge = credential.Published
			}
			all[secret]++
			if _, finding := judge(name, value); secret == (finding == credential.Clean) {
				wrong[secret] = append(wrong[secret], name)
			}
		}
		fmt.Printf("%s\n  credentials that pass: %d of %d %v\n  others that are withheld: %d of %d %v\n",
			path, len(wrong[true]), all[true], wrong[true], len(wrong[false]), all[false], wrong[false])
	}
}
