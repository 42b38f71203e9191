package review

import "strings"

// JournalSuffixes returns what SQLite and DuckDB add to the name of a database for the files beside it.
func JournalSuffixes() []string { return []string{"-wal", "-shm", "-journal", ".wal"} }

// DatabaseOf returns the file of which rel would be a journal, or else rel.
func DatabaseOf(rel Name) Name {
	for _, suffix := range JournalSuffixes() {
		if main, ok := strings.CutSuffix(string(rel), suffix); ok && main != "" && !strings.HasSuffix(main, "/") {
			return Name(main)
		}
	}
	return rel
}

// IsDatabaseDir reports whether a directory, given which names it has, holds the files of PostgreSQL,
// MySQL, MongoDB, or LevelDB and its kin. They make sense only all together.
func IsDatabaseDir(has func(name string) bool) bool {
	levelDB := has("CURRENT") && has("LOCK")
	return levelDB || has("PG_VERSION") || has("ibdata1") || has("WiredTiger")
}
