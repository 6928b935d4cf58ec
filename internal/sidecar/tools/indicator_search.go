package tools

import (
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// listingBytes is the most that the types and their lines may take, which leaves room for the rest within 10 KB.
const listingBytes = 9700

// searchIndicators lists the types whose text has every word of the query.
func searchIndicators(query string) *api.Indicators {
	words := strings.Fields(strings.ToLower(query))
	found, size := &api.Indicators{Indicators: []string{}, Descriptions: map[string]string{}}, 0
	for _, name := range indicators.Types() {
		definition, _ := indicators.Lookup(name)
		text := searchText(definition)
		lacks := func(word string) bool { return !strings.Contains(text, strings.TrimSuffix(word, "s")) }
		if !slices.ContainsFunc(words, lacks) {
			line := definition.Doc.DisplayName + ". " + definition.Doc.Description
			found.Indicators, found.Descriptions[name] = append(found.Indicators, name), line
			size += 2*len(name) + len(line) + len(`"","":"",`)
		}
	}
	switch {
	case size == 0:
		found.Warnings = []string{"No indicator type matches all those words. Try fewer, or leave out query to see " +
			"every type."}
	case size > listingBytes:
		for _, name := range found.Indicators {
			definition, _ := indicators.Lookup(name)
			found.Descriptions[name] = definition.Doc.DisplayName
		}
	}
	return found
}

func searchText(d *indicators.Definition) string {
	parts := []string{
		d.Type, string(d.Category), d.Doc.Label, d.Doc.DisplayName, d.Doc.Description, d.Doc.Interpretation,
	}
	if d.Category == indicators.Pattern {
		parts = append(parts, "candlestick")
	}
	for _, param := range d.Params {
		if param.Kind == indicators.Text {
			parts = append(parts, param.Doc)
		}
	}
	return strings.ToLower(strings.Join(parts, " "))
}
