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
const structureRepaints = " A snapshot at the last bar that repaints: later bars can change or remove items, so replay history one bar at a time."

func structureField(name, label, displayName, description, interpretation, unit string) Field {
	return Field{Name: name, Doc: Doc{label, displayName, description, interpretation, unit}}
}

// copiedPriceField describes a column of highs or lows taken from the bars.
func copiedPriceField(name, label, displayName, description, interpretation string) Field {
	field := structureField(name, label, displayName, description, interpretation, inPrice)
	field.Copied = true
	return field
}

// withStructureTimes adds the members of StructureTimes, given the bars that they name.
func withStructureTimes(originBar, confirmingBar string, fields ...Field) []Field {
	return append(fields,
		structureField("time", "Time", "Origin time", "Start of "+originBar+".",
			"Where to draw it on a chart. It was not yet known then.", structureTime),
		structureField("originAt", "Origin", "Originated at", "The same as time: the start of "+originBar+".",
			"Compare with confirmedAt to see how late it became known.", structureTime),
		structureField("confirmedAt", "Confirmed", "Confirmed at", "Start of "+confirmingBar+".",
			"It could not be acted on before this bar closed.", structureTime),
		structureField("observedAsOf", "As of", "Observed as of", "Start of the last bar of the data.",
			"The item holds as of this bar; later bars may revise it.", structureTime),
	)
}

func distanceField(formula, interpretation string) Field {
	return structureField("distancePct", "Dist %", "Distance from the close",
		formula+", to 3 decimals. Null if the last close is 0; a negative close reverses the sign.", interpretation, inPercent)
}
