package forge

import "sync"

// A recent is a map that keeps at least its latest maxKnown entries, and at most twice as many.
type recent[V any] struct {
	mu         sync.Mutex
	new, older map[string]V
}

func (m *recent[V]) put(key string, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.new == nil || len(m.new) >= maxKnown {
		m.new, m.older = map[string]V{}, m.new
	}
	m.new[key] = value
}

func (m *recent[V]) get(key string) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.new[key]; ok {
		return value, true
	}
	value, ok := m.older[key]
	return value, ok
}
