package indicators

// The units that only structures and summaries have.
const (
	structureTime   = "unix seconds"
	structureIndex  = "bar index"
	structureLabel  = "label"
	structureFlag   = "true or false"
	structureList   = "list"
	structureObject = "object"
)

// structureRepaints ends the description of each type that later bars can revise.
const structureRepaints = " A snapshot at the last bar that repaints: later bars can change or remove items, " +
	"so replay history one bar at a time."

func structureField(name, label, displayName, description, interpretation, unit string) Field {
	return Field{Name: name, Doc: Doc{label, displayName, description, interpretation, unit}}
}

// copiedPriceField describes a column of highs or lows taken from the bars.
func copiedPriceField(name, label, displayName, description, interpretation string) Field {
	field := structureField(name, label, displayName, description, interpretation, inPrice)
	field.Copied = true
	return field
}
