package tool

import "asb/internal/tool/known"

// These have moved to the package known.
type (
	Toolchain    = known.Toolchain
	Root         = known.Root
	Override     = known.Override
	Format       = known.Format
	Settings     = known.Settings
	Source       = known.Source
	Dependencies = known.Dependencies
)

// These have moved to the package known.
const (
	Prefix       = known.Prefix
	StartupFiles = known.StartupFiles
	Verbatim     = known.Verbatim
)

// These have moved to the package known.
var (
	All             = known.All
	Words           = known.Words
	Restricts       = known.Restricts
	BundleVariables = known.BundleVariables
	CAVariables     = known.CAVariables
	DependencyDirs  = known.DependencyDirs
	Terminal        = known.Terminal
	StartupDirs     = known.StartupDirs
)
