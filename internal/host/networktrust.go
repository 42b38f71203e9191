package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// Trust is where a system keeps its trusted certificates. The paths have their links resolved, and
// are as that system sees them.
type Trust struct {
	Bundles    []string // in PEM; the first is the system's own
	JavaStores []string
}

// FindTrust looks in the system at root, which may be an unpacked image, and then is not left.
func FindTrust(root, javaHome string) Trust {
	stores := []string{
		"/etc/ssl/certs/java/cacerts",
		"/etc/pki/java/cacerts",
		"/var/lib/ca-certificates/java-cacerts",
		"/opt/java/openjdk/lib/security/cacerts",
	}
	if filepath.IsAbs(javaHome) {
		stores = append(stores, javaHome+"/lib/security/cacerts", javaHome+"/jre/lib/security/cacerts")
	}
	return Trust{JavaStores: regularFiles(root, stores), Bundles: regularFiles(root, []string{
		"/etc/ssl/certs/ca-certificates.crt",                // Debian, Arch, Alpine, NixOS
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora
		"/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", // openSUSE
		"/etc/ssl/cert.pem",      // macOS
	})}
}

func regularFiles(root string, paths []string) (found []string) {
	for _, path := range paths {
		source, err := securejoin.SecureJoin(root, path)
		if err != nil {
			continue
		}
		info, err := os.Lstat(source)
		path = filepath.Join("/", strings.TrimPrefix(source, root))
		if err == nil && info.Mode().IsRegular() && info.Size() <= maxRootsFile && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}
