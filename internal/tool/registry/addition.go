package registry

import (
	"fmt"
	"strings"

	"asb/internal/document"
	"asb/internal/tool/known"
)

// An Addition is a setting of asb's own in one of the carried files.
type Addition struct {
	File  string // the Path of a known.Settings
	Key   string // dotted
	Value any    // a string, a number, a bool, or a []string that lengthens the user's own list
}

// add returns the content of a carried file with one more setting.
func add(file known.Settings, content string, a Addition) (string, error) {
	list, isList := a.Value.([]string)
	if file.Format == known.Npmrc {
		if isList {
			return content + a.Key + "[]=" + strings.Join(list, "\n"+a.Key+"[]=") + "\n", nil
		}
		return fmt.Sprintf("%s%s=%v\n", content, a.Key, a.Value), nil
	}
	parse, format := parseYAML, formatYAML
	if file.Format == known.Bunfig {
		parse = func(text string) (document.Document, error) { return document.Parse(".toml", text) }
		format = func(doc document.Document) (string, error) { return doc.Format(".toml") }
	}
	doc, err := parse(content)
	if err != nil {
		return "", err
	}
	if isList {
		values, _ := doc.Get(a.Key).([]any)
		for _, item := range list {
			values = append(values, item)
		}
		a.Value = values
	}
	doc.Set(a.Key, a.Value)
	return format(doc)
}
