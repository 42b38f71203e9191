package credential

import "strings"

// A Span is where a credential lies in a text.
type Span struct {
	Start, End int
	Name       string // the option, header, variable or parameter that it is given for, if any
}

// Find returns what may be credentials in a command line, an address, a header or a file of
// settings, in order and without overlap. It takes time in proportion to the text.
func Find(text string) []Span {
	const breaks = " \t\r\n\x00\"'`"
	f := finder{text: text}
	for at := 0; at < len(text); at++ {
		if text[at] == '\n' {
			f.name = ""
		}
		if strings.IndexByte(breaks, text[at]) < 0 {
			at = f.word(at, f.until(at, len(text), breaks)) - 1
		}
	}
	return f.found
}

type finder struct {
	text  string
	found []Span
	name  string // what the next word is the value of
	last  string // the word before
}

// until returns the place of the first of chars in text[start:end], or end.
func (f *finder) until(start, end int, chars string) int {
	if i := strings.IndexAny(f.text[start:end], chars); i >= 0 {
		return start + i
	}
	return end
}

// word looks at text[start:end], and returns where to go on.
func (f *finder) word(start, end int) int {
	word, name, last := f.text[start:end], f.name, f.last
	f.name, f.last = "", word
	switch {
	case word == "=" || word == ":":
		f.name = last
	case word == "Bearer" || (Named(name) && oneOf(strings.ToLower(word), "bearer basic token")):
		f.name = "Authorization"
	case word == "-----BEGIN" && strings.Contains(f.text[end:min(end+32, len(f.text))], "PRIVATE KEY"):
		f.found = append(f.found, Span{Start: start, End: len(f.text), Name: "private key"})
		return len(f.text)
	case word == "-----BEGIN":
		return f.afterPublicBlock(end)
	case word[0] == '-' && !strings.Contains(word, "=") && !random(word):
		if !strings.HasPrefix(word, "--no-") && !strings.HasSuffix(word, "-auth") { // those take no value
			f.name = word
		}
	case word[0] == '-':
		return f.value("", start, end)
	default:
		return f.value(name, start, end)
	}
	return end
}

// afterPublicBlock returns where a certificate or a public key ends, whose lines look as random as a
// token. The search ends at the next run of dashes, so no text is gone over twice.
func (f *finder) afterPublicBlock(start int) int {
	label, body, _ := strings.Cut(f.text[start:], "-----")
	length := strings.Index(body, "-----")
	isPublic := strings.Contains(label, "CERTIFICATE") || strings.Contains(label, "PUBLIC KEY")
	switch {
	case !isPublic:
	case length >= 0 && strings.HasPrefix(body[length:], "-----END"):
		return len(f.text) - len(body) + length
	case only(strings.TrimRight(body, "-EN"), digits+lower+upper+"+/=\r\n"): // the start of a long bundle ends so
		return len(f.text)
	}
	return start
}

// value looks at what is given for name. That may be a further name and value, as in --env=A=b.
func (f *finder) value(name string, start, end int) int {
	for range 4 {
		word := f.text[start:end]
		if oneOf(name, "-u --user") && strings.Contains(word, ":") && !only(word, digits+":") {
			name, start = "password", f.until(start, end, ":")+1
			continue
		}
		if Is(name, word) {
			if start > 0 && strings.ContainsAny(f.text[start-1:start], `"'`) { // a password may have spaces
				end = f.until(end, len(f.text), f.text[start-1:start]+"\n\x00")
			}
			f.found = append(f.found, Span{Start: start, End: end, Name: name})
			return end
		}
		cut := f.until(start, end, "=:")
		switch {
		case cut == end || strings.Contains(f.text[start:cut], "{"): // as in ${TOKEN:-default}
			return end
		case strings.HasPrefix(f.text[cut:end], "://"):
			f.address(start, cut+len("://"), end)
			return end
		}
		name, start = f.text[start:cut], cut+1
		if start == end || oneOf(f.text[start:end], "Bearer Basic") {
			f.name = name
			return end
		}
	}
	return end
}

// address looks before the host of a URL, in its path and in its query.
func (f *finder) address(start, authority, end int) {
	add := func(name string, from, to int) {
		if Is(name, f.text[from:to]) {
			f.found = append(f.found, Span{from, to, name})
		}
	}
	path := f.until(authority, end, "/?")
	if !strings.Contains(f.text[authority:path], "@") {
		path = f.until(authority, path, ";")
	}
	if at := strings.LastIndexByte(f.text[authority:path], '@'); at >= 0 {
		if colon := f.until(authority, authority+at, ":"); colon < authority+at {
			add("", authority, colon)
			add("password", colon+1, authority+at)
		} else if strings.HasPrefix(f.text[start:], "http") {
			add("token", authority, authority+at)
		}
	}
	query := f.until(path, end, "?;#")
	for from := path + 1; from < query; {
		to := f.until(from, query, "/")
		add("", from, to)
		from = to + 1
	}
	for from := query + 1; from < end; {
		to := f.until(from, end, "&;#")
		if equals := f.until(from, to, "="); equals < to {
			name := f.text[from:equals]
			if oneOf(name, "key sig signature") {
				name = "token"
			}
			add(name, equals+1, to)
		}
		from = to + 1
	}
}
