package indicators

import (
	"maps"
	"regexp"
	"slices"
)

// Definition declares one indicator type. Validation, the metadata catalog
// and the reference page all derive from it.
type Definition struct {
	Type     string
	Category Category
	Doc      Doc
	Params   []Param
	Shape    Shape
	// Fields are the columns of a Group or Rows, or the members of a Snapshot
	// (of each item, if it is a List). A Series has none.
	Fields []Field
	Memory Memory
	// OneSeries is set if it reads only the close, so that a rule may give it any other series instead.
	OneSeries bool

	// drawing is what differs from the default; see Drawing.
	drawing Drawing
	// check applies rules that span parameters. Its error is shown to the caller.
	check func(Args) error
	// minBars is the count below which a request fails. Nil means the
	// operator's minimum for structure outputs.
	minBars func(Args) int
	// warmUp is how many earlier bars of barSeconds each a value needs in order
	// not to depend on where the data began. Unused for WholeHistory.
	warmUp func(a Args, barSeconds int64) int
	// anchor is set where values may depend on every bar since a fixed time.
	anchor func(Args) (unix int64, ok bool)
	// stepsPerBar is set where the work per bar grows with a window.
	stepsPerBar func(Args) int
	compute     func(*Frame, Args) Result
}

// Shape says how a result is laid out.
type Shape int

// The shapes.
const (
	Series   Shape = iota // Result.Columns[0]: one value per bar
	Group                 // Result.Columns: one series per field
	Rows                  // as Group, but sent as one {idx, time, fields…} per bar whose first field has a value
	Snapshot              // Result.Snapshot: a number or a struct, true at the last bar
	List                  // Result.Snapshot: a non-nil slice of structs, true at the last bar
)

// Memory says how far back a value reaches.
type Memory int

// The kinds of memory.
const (
	Windowed     Memory = iota // exactly warmUp earlier bars
	Recursive                  // all earlier bars, with an influence that has faded after warmUp
	WholeHistory               // all earlier bars, with an influence that need not fade
)

// Category groups the catalog.
type Category string

// The categories.
const (
	Trend      Category = "trend"
	Momentum   Category = "momentum"
	Volatility Category = "volatility"
	Volume     Category = "volume"
	SMC        Category = "smc"
	Range      Category = "range"
	Summary    Category = "summary"
	Structure  Category = "structure"
	Pattern    Category = "pattern"
	Cycle      Category = "cycle"
)

// Doc is the catalog text of a type or a field.
type Doc struct {
	Label          string // short, as on a chart legend
	DisplayName    string
	Description    string // what it is, with the formula where that is short
	Interpretation string // how traders read it
	Unit           string
}

// Field is one named part of a result.
type Field struct {
	Name string
	Doc  Doc
	// Copied marks a column that holds prices taken from bars, which must be
	// printed so that they read back unchanged.
	Copied bool
	// LooksAhead marks a column whose value at a bar comes from later bars.
	LooksAhead bool
	// SessionOnly marks a column that is defined only during a session.
	SessionOnly bool
	// Bounds is "high" for the highest high of a range that includes the bar itself, and "low" for its lowest low.
	Bounds string
}

var quotedWord = regexp.MustCompile(`"(\w+)"`)

// Labels are the words that a text field can hold, which its description quotes. Any other field has none.
func (f Field) Labels() (labels []string) {
	if f.Doc.Unit == structureLabel {
		for _, match := range quotedWord.FindAllStringSubmatch(f.Doc.Description, -1) {
			labels = append(labels, match[1])
		}
	}
	return labels
}

// Result is one computed output. Columns belong to the Frame: they are
// read-only, and valid until it is released.
type Result struct {
	Columns  [][]float64
	Snapshot any
}

// registry is filled by each family's init function.
var registry = map[string]*Definition{}

func register(definitions ...Definition) {
	for i := range definitions {
		registry[definitions[i].Type] = &definitions[i]
	}
}

// Types lists every type in byte order.
func Types() []string { return slices.Sorted(maps.Keys(registry)) }

// Lookup finds a type by its case-sensitive name.
func Lookup(name string) (*Definition, bool) {
	definition, ok := registry[name]
	return definition, ok
}
