package apply

// WriteSome is a Write that is killed after n actions. It reports whether any was left.
func (a *Application) WriteSome(n int) (more bool, err error) {
	for st, do := range a.actions {
		if n--; n < 0 {
			return true, nil
		}
		if _, err := do(st); err != nil {
			return false, err
		}
	}
	return false, nil
}
