package config

import "strings"

// A Schema is a JSON Schema, draft 7.
type Schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Entries     map[string]*Schema `json:"patternProperties,omitempty"`
	Open        *bool              `json:"additionalProperties,omitempty"`
}

// JSONSchema describes a config in its plain spelling, for editors to complete and check.
func JSONSchema() *Schema {
	root, profile := sections(), object("object", "null")
	root.Draft, root.Title = "http://json-schema.org/draft-07/schema#", "asb config"
	for name := range root.Properties {
		profile.Properties[name] = &Schema{Ref: "#/properties/" + name}
	}
	commands, _ := described().find(keyCommands)
	profile.Properties[keyCommands] = commands.schema()
	root.Properties[keyProfiles] = &Schema{
		Description: profilesDoc,
		Type:        []string{"object", "null"},
		Entries:     map[string]*Schema{".": profile},
	}
	return root
}

const profilesDoc = "Settings for the commands that a profile lists, or for `--profile NAME`."

func sections() *Schema {
	root := object("object", "null")
	for _, k := range described().inFiles() {
		parent := root
		if section, _, nested := strings.Cut(k.name, "."); nested {
			if root.Properties[section] == nil {
				root.Properties[section] = object("object", "null")
			}
			parent = root.Properties[section]
		}
		schema := k.schema()
		schema.Description = strings.TrimSpace(k.doc + " " + k.remark())
		parent.Properties[lastPart(k.name)] = schema
	}
	return root
}

func object(types ...string) *Schema {
	return &Schema{Type: types, Properties: map[string]*Schema{}, Open: new(false)}
}

func (k key) schema() *Schema {
	value := k.form.schema()
	switch k.shape {
	case list:
		return &Schema{Type: []string{"array", "null"}, Items: value}
	case replaced:
		return &Schema{Type: []string{"array"}, Items: value}
	case mapping:
		return &Schema{Type: []string{"object", "null"}, Entries: map[string]*Schema{".": value}}
	}
	return value
}

func (f form) schema() *Schema {
	if f.fields == nil {
		if f.types == nil {
			f.types = []string{"string"}
		}
		return &Schema{Type: f.types, Enum: f.enum}
	}
	record := object("object")
	for _, field := range f.fields {
		value := form{enum: field.enum, types: field.types}.schema()
		if field.list {
			value = &Schema{Type: []string{"array"}, Items: value, MinItems: 1}
		}
		record.Properties[field.name] = value
		if field.required {
			record.Required = append(record.Required, field.name)
		}
	}
	return record
}
