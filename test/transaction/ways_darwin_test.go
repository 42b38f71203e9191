package transaction_test

func ways() map[string]func(*world) {
	return map[string]func(*world){"copy": func(w *world) { w.copies = true }}
}
