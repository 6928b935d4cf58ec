package compute

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// A name starts with a letter, so that it is never a formula in a spreadsheet.
var specSyntax = regexp.MustCompile(`^(?:(\pL[\pL\d_]*)=)?(\w+)(?::(.*))?$`)

// ParseSpecs reads outputs written as [NAME=]TYPE[:param=value,…]. An output is
// named after its type; where that would clash, its values are added (ema50).
func ParseSpecs(written []string) (api.OutputSpecs, error) {
	specs := make(api.OutputSpecs, len(written))
	unnamed := map[string]int{}
	for i, text := range written {
		match := specSyntax.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%q is not an indicator; write rsi, ema:length=50 or slow=ema:length=200", text)
		}
		specs[i] = api.OutputSpec{Name: match[1], Type: match[2]}
		if match[1] == "" {
			unnamed[match[2]]++
		}
		for _, pair := range splitParameters(match[3]) {
			name, value, ok := strings.Cut(pair, "=")
			if !ok {
				return nil, fmt.Errorf("%q: write each parameter as name=value, such as length=50", text)
			}
			specs[i].Args = append(
				specs[i].Args,
				indicators.Arg{Name: strings.TrimSpace(name), Value: indicators.TextValue(value)},
			)
		}
	}
	for i := range specs {
		if spec := &specs[i]; spec.Name == "" {
			spec.Name = spec.Type
			if unnamed[spec.Type] > 1 {
				spec.Name += valuesOf(spec.Args)
			}
		}
	}
	return specs, nil
}

// splitParameters splits at the commas that are outside brackets, as a source may have some inside.
func splitParameters(text string) (pairs []string) {
	depth, start := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && (depth <= 0 || i == len(text)):
			if i > start {
				pairs = append(pairs, text[start:i])
			}
			start = i + 1
		}
	}
	return pairs
}

func valuesOf(args []indicators.Arg) string {
	values := make([]string, len(args))
	for i, arg := range args {
		values[i] = arg.Value.Text
	}
	return strings.Join(values, "-")
}
