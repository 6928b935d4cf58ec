package indicators

import (
	"math"
)

// priceDistance is how far a level or a zone lies from the last close.
type priceDistance struct {
	percent float64 // of the last close, rounded; not finite if that is 0
	rank    float64 // lists are sorted by it, smallest first
}

// signedDistance is (to−from)/lastClose·100, ranked by its size.
func signedDistance(from, to, lastClose float64) priceDistance {
	percent := (to - from) / lastClose * 100
	if math.IsInf(to-from, 0) {
		percent = (to/2 - from/2) / lastClose * 200
	}
	percent = roundDecimals(percent, distanceDecimals)
	if lastClose == 0 {
		// There is no percentage, but the nearest should still come first.
		return priceDistance{percent, math.Abs(to - from)}
	}
	return priceDistance{percent, math.Abs(percent)}
}

// plainDistance is abs(lastClose−level)/lastClose·100. It takes the sign of the
// close, but ranks by size, so that the nearest come first below zero too.
func plainDistance(level, lastClose float64) priceDistance {
	return signedDistance(min(level, lastClose), max(level, lastClose), lastClose)
}

// reported is the distancePct of a snapshot.
func (d priceDistance) reported() *float64 {
	if !isReportable(d.percent) {
		return nil
	}
	return new(d.percent)
}

func distanceField(formula, interpretation string) Field {
	return structureField("distancePct", "Dist %", "Distance from the close",
		formula+", to 3 decimals. Null if the last close is 0; a negative close reverses the sign.", interpretation,
		inPercent)
}
