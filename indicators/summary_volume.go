package indicators

import "slices"

// VolumeSummary is the result of volume. A value that is not yet defined is nil.
type VolumeSummary struct {
	VolRatio *float64 `json:"volRatio"`
	OBV      *float64 `json:"obv"`
	IsSpike  bool     `json:"isSpike"`
}

const volumeSpikeRatio = 2

// volumeBaselines is how many bars make up normal volume, by rising bar length.
var volumeBaselines = []struct {
	barSeconds int64
	bars       int
}{{60, 200}, {300, 100}, {900, 60}, {1800, 50}, {3600, 50}, {14400, 50}, {86400, 200}, {604800, 52}}

func init() {
	register(Definition{
		Type: "volume", Category: Summary, Shape: Snapshot, Memory: WholeHistory,
		Doc: Doc{
			Label: "Volume", DisplayName: "Volume summary", Unit: structureObject,
			Description:    "A snapshot of the last bar's volume against its average, with on-balance volume.",
			Interpretation: "A move on heavy volume carries more weight than one on light volume.",
		},
		Fields: []Field{
			structureField("volRatio", "Vol ratio", "Relative volume",
				"The last volume over the mean of the last 50 to 200, a count chosen by the bars' spacing. "+
					"Null with fewer bars or no volume.",
				"1 is normal. It reads low while the last bar is still forming.", asRatio),
			structureField("obv", "OBV", "On-balance volume",
				"Volume on rising closes less volume on falling closes, over all the bars.",
				"Only its changes matter: the level depends on where the data begins.", inVolume),
			structureField("isSpike", "Spike", "Volume spike", "Whether the last volume is more than twice the mean.",
				"Often marks news, a breakout or a climax.", structureFlag),
		},
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: volumeSummary(f)} },
	})
}

func volumeSummary(f *Frame) VolumeSummary {
	ratio := noValue
	if f.Len() > 1 {
		if bars := volumeBaselineBars(medianBarSpacing(f.Time)); bars <= f.Len() {
			ratio = f.Volume[f.Len()-1] / finiteMean(f.Volume[f.Len()-bars:]...)
		}
	}
	return VolumeSummary{
		VolRatio: roundOrNull(ratio, summaryDecimals),
		OBV:      roundOrNull(summaryOBV.last(f), summaryDecimals),
		IsSpike:  isReportable(ratio) && ratio > volumeSpikeRatio,
	}
}

// volumeBaselineBars follows the nearest listed bar length, the smaller on ties.
func volumeBaselineBars(barSeconds int64) int {
	nearest := volumeBaselines[0]
	for _, next := range volumeBaselines[1:] {
		if next.barSeconds-barSeconds < barSeconds-nearest.barSeconds {
			nearest = next
		}
	}
	return nearest.bars
}

// medianBarSpacing is the median step between two or more times, truncated.
func medianBarSpacing(times []int64) int64 {
	// Nearly always most steps are one bar long, which settles it without a sort.
	steps := len(times) - 1
	usual, count := times[steps/2+1]-times[steps/2], 0
	for i := range steps {
		if times[i+1]-times[i] == usual {
			count++
		}
	}
	if 2*count > steps {
		return usual
	}
	spacings := make([]int64, steps)
	for i := range spacings {
		spacings[i] = times[i+1] - times[i]
	}
	slices.Sort(spacings)
	return (spacings[(steps-1)/2] + spacings[steps/2]) / 2
}
