package protect

// events has nothing to tell on macOS, so a timer sets the pace.
type events struct{ changed chan struct{} }

func openEvents() *events                  { return &events{} }
func (*events) begin()                     {}
func (*events) expect(_, _ string, _ bool) {}
func (*events) complete() bool             { return false }
func (*events) close()                     {}
