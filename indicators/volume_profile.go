package indicators

import (
	"errors"
	"math"
	"slices"
)

func init() {
	params := []Param{
		lengthParam(100), window("rows", 24, "Equal rows between the lowest low and the highest high."),
		factor("valueArea", 70, "The share of the volume in the value area, in per cent."),
	}
	check := func(a Args) error {
		if a.Float("valueArea") > 100 {
			return errors.New("valueArea must not exceed 100")
		}
		return nil
	}
	register(Definition{
		Type: "volumeProfile", Category: Volume, Shape: Group, Params: params, check: check,
		Doc: Doc{
			"Profile", "Volume profile",
			"At each bar, where the volume of the last length bars traded; null without volume. It is an estimate: " +
				"each bar's volume is spread evenly from its low to its high. volumeByPrice gives the rows.",
			"The price tends to stall where much has traded, and to move quickly where little has.", inPrice,
		},
		Fields: []Field{
			structureField("poc", "POC", "Point of control",
				"The middle of the fullest row; of equal rows, the nearest to the middle of the range, "+
					"then the higher.",
				"The price that the market accepted most.", inPrice),
			structureField("vah", "VAH", "Value area high",
				"The top of the area that grows from that row, by the fuller of the two rows above and the two below, "+
					"until it holds valueArea per cent.", "Resistance from within the area, and support from above it.",
				inPrice),
			structureField("val", "VAL", "Value area low", "The bottom of that area.",
				"Support from within the area, and resistance from below it.", inPrice),
		},
		drawing: Drawing{With: "volumeByPrice", Plots: []Plot{
			{Field: "poc", Label: "POC", Style: Level, Ink: WarningInk}, {Field: "vah", Label: "VAH", Style: Level},
			{Field: "val", Label: "VAL", Style: Level, Ink: SameInk},
		}},
		minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: computeVolumeProfile,
		// Placing a bar in its rows costs about as much as eight steps of a weighted mean.
		stepsPerBar: func(a Args) int { return 8 * (a.Int("length") + a.Int("rows")) },
	}, Definition{
		Type: "volumeByPrice", Category: Volume, Shape: List, Params: params, check: check,
		Doc: Doc{
			"Volume by price", "Volume by price", "The rows of volumeProfile at the last bar, from the lowest.",
			"Full rows act as support and resistance.", structureList,
		},
		Fields: []Field{
			structureField("low", "Low", "Row's low", "The bottom of the row.", "One edge of a zone.", inPrice),
			structureField("high", "High", "Row's high", "The top of the row.", "The other edge.", inPrice),
			structureField("volume", "Volume", "Row's volume", "The estimated volume between them.",
				"The more, the more the market accepted these prices.", inVolume),
			structureField("outside", "Outside", "Outside the value area", "Whether it lies outside the value area.",
				"The price has spent little volume here.", structureFlag),
		},
		drawing: Drawing{
			Marks: []Mark{{Style: Profile, Price: "high", EndPrice: "low", Size: "volume", Ended: "outside"}},
		},
		minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: computeVolumeByPrice,
	})
}

// ProfileRow is one item of volumeByPrice.
type ProfileRow struct {
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Volume  float64 `json:"volume"`
	Outside bool    `json:"outside"`
}

// profile is the volume in equal rows between two prices.
type profile struct {
	low, high float64
	volumes   []float64
	steps     []float64 // the change, from the row below, in the volume of bars that cross a whole row
	total     float64
}

// profileNoise is the share of the total, or of a row's height, below which a difference is only rounding.
const profileNoise = 1e-10

func newProfile(rows int) *profile {
	return &profile{volumes: make([]float64, rows), steps: make([]float64, rows)}
}

// price is that of a place, counted in rows from the bottom.
func (p *profile) price(place float64) float64 {
	return p.low + (p.high-p.low)*(place/float64(len(p.volumes)))
}

// fill spreads the bars' volume over the rows. A bar with no range that lies between two rows goes in the higher.
func (p *profile) fill(bars Bars, low, high float64) {
	clear(p.volumes)
	clear(p.steps)
	p.low, p.high, p.total = low, high, 0
	scale, top := float64(len(p.volumes))/(high-low), len(p.volumes)-1
	if math.IsInf(scale, 0) {
		scale = 0
	}
	row := func(place float64) int { return min(max(int(place+profileNoise), 0), top) }
	for i, volume := range bars.Volume {
		from, to := (bars.Low[i]-low)*scale, (bars.High[i]-low)*scale
		first, last := row(from), row(to)
		p.total += volume
		if first >= last {
			p.volumes[first] += volume
			continue
		}
		perRow := volume / (to - from)
		p.volumes[first] += perRow * (float64(first+1) - from)
		p.volumes[last] += perRow * (to - float64(last))
		p.steps[first+1] += perRow
		p.steps[last] -= perRow
	}
	crossing := 0.0
	for k, step := range p.steps {
		crossing += step
		p.volumes[k] += crossing
	}
}

// valueArea gives the fullest row, and the first and last of the rows round it that hold a share of the volume.
func (p *profile) valueArea(share float64) (fullest, first, last int) {
	noise, top, most := profileNoise*p.total, len(p.volumes)-1, slices.Max(p.volumes)
	nearest := math.MaxInt
	for k, volume := range p.volumes {
		if distance := max(2*k-top, top-2*k); volume >= most-noise && distance <= nearest {
			fullest, nearest = k, distance
		}
	}
	sum := func(from, to int) (total float64) {
		for _, volume := range p.volumes[from:to] {
			total += volume
		}
		return total
	}
	first, last = fullest, fullest
	for held := most; held < share*p.total-noise && (first > 0 || last < top); {
		lower, higher := max(first-2, 0), min(last+2, top)
		below, above := sum(lower, first), sum(last+1, higher+1)
		if first == 0 || last < top && above >= below-noise {
			last, held = higher, held+above
		} else {
			first, held = lower, held+below
		}
	}
	return fullest, first, last
}

func computeVolumeProfile(f *Frame, a Args) Result {
	n, share := a.Int("length"), a.Float("valueArea")/100
	controls, tops, bottoms := f.blank(), f.blank(), f.blank()
	if n <= f.Len() {
		p, channel := newProfile(a.Int("rows")), f.channel(n)
		for i := n - 1; i < f.Len(); i++ {
			p.fill(f.Slice(i+1-n, i+1), channel.lowest[i], channel.highest[i])
			if p.total > 0 {
				fullest, first, last := p.valueArea(share)
				controls[i], tops[i] = p.price(float64(fullest)+0.5), p.price(float64(last+1))
				bottoms[i] = p.price(float64(first))
			}
		}
	}
	return seriesResult(controls, tops, bottoms)
}

func computeVolumeByPrice(f *Frame, a Args) Result {
	rows := []ProfileRow{}
	if a.Int("length") > f.Len() {
		return Result{Snapshot: rows}
	}
	p, bars := newProfile(a.Int("rows")), f.Slice(f.Len()-a.Int("length"), f.Len())
	p.fill(bars, slices.Min(bars.Low), slices.Max(bars.High))
	if !isReportable(p.total) || !isReportable(p.high-p.low) { // they have overflowed
		return Result{Snapshot: rows}
	}
	_, first, last := p.valueArea(a.Float("valueArea") / 100)
	for k, volume := range p.volumes {
		if !(volume > profileNoise*p.total) || math.IsInf(volume, 0) {
			volume = 0
		}
		if p.total > 0 && (k == 0 || p.high > p.low) {
			rows = append(rows, ProfileRow{p.price(float64(k)), p.price(float64(k + 1)), volume, k < first || k > last})
		}
	}
	return Result{Snapshot: rows}
}
