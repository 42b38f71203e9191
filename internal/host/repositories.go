package host

import (
	"fmt"
	"strings"

	"asb/internal/text"
	"asb/internal/tool"
)

// repositories returns the address to which each of the user's logins for Maven and Gradle goes. It
// guarantees that no sandbox chooses one: only a file that none can have written gives a login its
// address, and in that project it keeps it.
func (f *Facts) repositories(found []tool.Repository) map[string]string {
	const topic, to = "login of ", " goes to "
	addresses := map[string]string{}
	for _, told := range f.memory.Told {
		if rest, ok := strings.CutPrefix(told, topic); ok {
			login, address, _ := strings.Cut(rest, to)
			addresses[login] = address
		}
	}
	for _, r := range found {
		switch address := addresses[r.Login]; {
		case address == r.Address || strings.Contains(r.Login, to):
		case address != "":
			f.Once("moved "+r.Login+r.Address,
				fmt.Sprintf("the password of %s goes to %s, and not to %s as %s says",
					r.Login, address, r.Address, r.File),
				"give the address in your own settings: a profile's repository for Maven, NAMEUrl for Gradle")
		case r.Doubtful:
			f.Once("doubt "+r.Login+r.Address,
				fmt.Sprintf("the password of %s is not sent to %s: a sandbox may have changed %s",
					r.Login, r.Address, r.File),
				"read it, and while no sandbox runs: touch "+text.Quote(r.File))
		default:
			addresses[r.Login] = r.Address
			f.Once(topic+r.Login+to+r.Address, "the password of "+r.Login+to+r.Address+", as "+r.File+" says", "")
		}
	}
	return addresses
}
