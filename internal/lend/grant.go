package lend

// Add notes more directories that the sandbox can write.
func (w *Watcher) Add(roots []string) error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Roots = append(w.Roots, roots...)
	return save(w.path, w.journal)
}
