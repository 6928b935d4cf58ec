package compute

import (
	"fmt"
	"strings"

	"github.com/tickside/tickside/api"
)

// Fault is the cause of an Error that wickworks also gives. POST / and
// MCP report it in wickworks' form.
type Fault struct {
	// Text is the form that MCP gives.
	Text     string
	Problems []Problem
	Shortage *Shortage
}

func (f *Fault) Error() string { return f.Text }

// faultf makes an Error whose message is wickworks' own.
func faultf(code api.Code, field, format string, args ...any) *api.Error {
	err := api.Errorf(code, format, args...).At(field)
	return err.Because(&Fault{Text: err.Message})
}

// Shortage reports outputs that need more bars than there are.
type Shortage struct {
	Kind      api.Code  `json:"error"`
	Message   string    `json:"message"`
	Available int       `json:"available"`
	Deficits  []Deficit `json:"deficits"`
}

// Deficit is one output of a Shortage.
type Deficit struct {
	OutputKey string `json:"outputKey"`
	Type      string `json:"type"`
	Required  int    `json:"required"`
	Available int    `json:"available"`
}

// insufficientBars reports one or more deficits.
func insufficientBars(deficits []Deficit) *api.Error {
	available := deficits[0].Available
	needs, dicts := make([]string, len(deficits)), make([]string, len(deficits))
	for i, d := range deficits {
		needs[i] = fmt.Sprintf("%s (type=%s) needs %d", d.OutputKey, d.Type, d.Required)
		dicts[i] = fmt.Sprintf(
			"{'outputKey': '%s', 'type': '%s', 'required': %d, 'available': %d}",
			d.OutputKey,
			d.Type,
			d.Required,
			d.Available,
		)
	}
	err := api.Errorf(api.InsufficientBars, "insufficient bars: have %d, but: %s", available,
		strings.Join(needs, ", ")).
		At("bars")
	return err.Because(&Fault{
		Text: fmt.Sprintf(
			"%s: %s (available=%d, deficits=[%s])",
			err.Code,
			err.Message,
			available,
			strings.Join(dicts, ", "),
		),
		Shortage: &Shortage{err.Code, err.Message, available, deficits},
	})
}
