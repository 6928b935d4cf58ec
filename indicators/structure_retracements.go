package indicators

func init() {
	register(Definition{
		Type: "retracements", Category: Structure, Shape: Rows, Memory: Recursive,
		drawing: Drawing{Plots: []Plot{
			{Field: "CurrentRetracement%", Label: "current %", Style: Line},
			{Field: "DeepestRetracement%", Label: "deepest %", Style: Line},
		}},
		Doc: Doc{
			Label: "Retrace", DisplayName: "Retracements", Unit: structureList,
			Description: "For each bar, how much of the last leg between two confirmed swings has been given " +
				"back. A row uses only the bars up to its own, so it never changes.",
			Interpretation: "Shallow pullbacks suggest a strong trend; past 100% the leg has been undone.",
		},
		Params: []Param{swingLengthParam()},
		Fields: []Field{
			structureField("Direction", "Leg", "Leg direction",
				"1 if the last confirmed swing is a high, −1 if it is a low, 0 while there is no leg.",
				"The direction of the move being retraced. It turns swingLength bars after the swing.", "1, -1 or 0"),
			structureField("CurrentRetracement%", "Current %", "Current retracement",
				"The share of the leg given back at this bar's low (its high, for a falling leg), to 1 decimal.",
				"38.2, 50 and 61.8 are widely watched. Negative means that price has extended the leg.", inPercent),
			structureField("DeepestRetracement%", "Deepest %", "Deepest retracement",
				"The largest retracement since the leg's last swing.",
				"How far the pullback has gone at its worst.", inPercent),
		},
		warmUp:  func(a Args, _ int64) int { return swingWarmUp(a.Int("swingLength")) },
		compute: func(f *Frame, a Args) Result { return Result{Columns: retracements(f, a.Int("swingLength"))} },
	})
}

func retracements(f *Frame, length int) [][]float64 {
	direction, current, deepest := f.column(), f.column(), f.column()
	for i := range direction {
		direction[i], current[i], deepest[i] = 0, f.placeholder, f.placeholder
	}
	history := f.swingHistory(length)
	var start swing // the latest swing on the other side; none while its side is 0
	for k, end := range history {
		if k > 0 && history[k-1].side != end.side {
			start = history[k-1]
		}
		if start.side == 0 || !end.side.beyond(end.level, start.level) {
			continue
		}
		// This leg holds from the bar that confirms its end until the next swing is confirmed.
		from, to := end.bar+length, f.Len()
		if k+1 < len(history) {
			to = history[k+1].bar + length
		}
		wicks := f.wicks(-end.side)
		// The bars that it took to confirm the swing count towards the deepest.
		deepestSoFar := retracedShare(start.level, end.level, f.wickCrossings(-end.side).extremeOf(end.bar+1, from+1))
		for i := from; i < to; i++ {
			share := retracedShare(start.level, end.level, wicks[i])
			deepestSoFar = max(deepestSoFar, share)
			direction[i], current[i], deepest[i] = float64(end.side), share, deepestSoFar
		}
	}
	return [][]float64{direction, current, deepest}
}

// retracedShare is the rounded percentage of the leg from start to end that a return to price gives back.
func retracedShare(start, end, price float64) float64 {
	given, leg := 100*(end-price), end-start
	if !isReportable(given) || !isReportable(leg) {
		// Scaling by a power of two avoids the overflow and changes no digit.
		given, leg = 100*(end/256-price/256), end/256-start/256
	}
	return roundDecimals(given/leg, retracementDecimals)
}
