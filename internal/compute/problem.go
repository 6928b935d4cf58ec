package compute

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Problem is one way in which a compute request breaks its schema, in the form
// that wickworks (FastAPI) reports with status 422.
type Problem struct {
	Type    string          `json:"type"`
	Loc     []api.Scalar    `json:"loc"`
	Msg     string          `json:"msg"`
	Input   json.RawMessage `json:"input"`
	Context *ProblemContext `json:"ctx,omitempty"`
}

// ProblemContext holds the bound that was passed, or the parser's reason.
type ProblemContext struct {
	AtLeast   *int   `json:"ge,omitempty"`
	MaxLength int    `json:"max_length,omitempty"`
	Reason    string `json:"error,omitempty"`
}

// A reply lists at most maxProblems, and echoes no input above maxEchoBytes.
const (
	maxProblems  = 100
	maxEchoBytes = 2048
)

var (
	fieldMissing  = &Problem{Type: "missing", Msg: "Field required"}
	notList       = &Problem{Type: "list_type", Msg: "Input should be a valid list"}
	notDictionary = &Problem{Type: "dict_type", Msg: "Input should be a valid dictionary"}
	notObject     = &Problem{
		Type: "model_attributes_type",
		Msg:  "Input should be a valid dictionary or object to extract fields from",
	}
	notString    = &Problem{Type: "string_type", Msg: "Input should be a valid string"}
	notFloat     = &Problem{Type: "float_type", Msg: "Input should be a valid number"}
	notFloatText = &Problem{
		Type: "float_parsing",
		Msg:  "Input should be a valid number, unable to parse string as a number",
	}
	notFinite  = &Problem{Type: "finite_number", Msg: "Input should be a finite number"}
	notInt     = &Problem{Type: "int_type", Msg: "Input should be a valid integer"}
	notIntText = &Problem{
		Type: "int_parsing",
		Msg:  "Input should be a valid integer, unable to parse string as an integer",
	}
	notWhole = &Problem{
		Type: "int_from_float",
		Msg:  "Input should be a valid integer, got a number with a fractional part",
	}
	negative      = below(0)
	notPositive   = below(1)
	milliseconds  = valueError("time must be unix seconds, not milliseconds")
	notISOTime    = valueError("timestamp and date must be ISO 8601, such as 2026-07-15T13:30:00Z")
	highBelowLow  = valueError("high must be greater than or equal to low")
	openOutside   = valueError("open must be between low and high")
	closeOutside  = valueError("close must be between low and high")
	timesUnsorted = valueError("bar times must be strictly increasing and unique")
)

const valueErrorPrefix = "Value error, "

func valueError(text string) *Problem {
	return &Problem{Type: "value_error", Msg: valueErrorPrefix + text}
}

func below(least int) *Problem {
	return &Problem{
		Type: "greater_than_equal", Msg: fmt.Sprintf("Input should be greater than or equal to %d", least),
		Context: &ProblemContext{AtLeast: &least},
	}
}

func longerThan(most int) *Problem {
	return &Problem{
		Type: "string_too_long", Msg: fmt.Sprintf("String should have at most %d characters", most),
		Context: &ProblemContext{MaxLength: most},
	}
}

func member(name string) api.Scalar { return api.Scalar{Text: name, IsText: true} }

func index(i int) api.Scalar { return api.Scalar{Number: float64(i), IsNumber: true} }

// at places a kind of problem in the request body.
func (p *Problem) at(input []byte, path ...api.Scalar) Problem {
	placed := *p
	placed.Loc = append([]api.Scalar{member("body")}, path...)
	placed.Input = json.RawMessage("null")
	if len(input) > 0 && len(input) <= maxEchoBytes {
		placed.Input = append(json.RawMessage(nil), input...)
	}
	return placed
}

// path spells Loc as bars[0].close.
func (p *Problem) path() string {
	var path string
	for _, step := range p.Loc[1:] {
		if step.IsText {
			path = strings.TrimPrefix(path+"."+step.Text, ".")
		} else if path != "" {
			path += "[" + strconv.Itoa(int(step.Number)) + "]"
		}
	}
	return path
}

// schemaError sums up problems for the surfaces that give one message.
func schemaError(problems []Problem) *api.Error {
	const maxShown = 5
	var parts []string
	for _, problem := range problems[:min(len(problems), maxShown)] {
		part := strings.TrimPrefix(problem.path()+": "+problem.Msg, ": ")
		switch {
		case problem.Context != nil && problem.Context.Reason != "":
			part += ": " + problem.Context.Reason
		case problem.Type == fieldMissing.Type && problem.path() == "bars":
			part += " (or give both symbol and timeframe)"
		case problem.Type == notDictionary.Type && problem.path() == "indicators":
			part += ", such as " + jsonbind.IndicatorsExample
		}
		parts = append(parts, part)
	}
	if len(problems) > maxShown {
		parts = append(parts, "and more")
	}
	return api.Errorf(api.InvalidArgument, "invalid request: %s", strings.Join(parts, "; ")).At(problems[0].path())
}
