package compute

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// The members of a posted bar. Of the names for time and of volume, the
// first one present wins.
const (
	slotTime = iota
	slotTimestamp
	slotDate
	slotOpen
	slotHigh
	slotLow
	slotClose
	slotVolume
	slotCount = slotVolume + 5
)

var slotNames = [slotCount]string{
	"time", "timestamp", "date", "open", "high", "low", "close",
	"volume", "tickVolume", "tick_volume", "realVolume", "real_volume",
}

// slotOf is a switch because it runs for every member of every bar.
func slotOf(key []byte) int {
	switch string(key) {
	case "time":
		return slotTime
	case "open":
		return slotOpen
	case "high":
		return slotHigh
	case "low":
		return slotLow
	case "close":
		return slotClose
	case "volume":
		return slotVolume
	}
	for slot, name := range &slotNames {
		if string(key) == name {
			return slot
		}
	}
	return -1
}

// barReader turns a JSON array of bars into columns.
type barReader struct {
	columns  indicators.Bars
	most     int // bars beyond this are checked and counted, but not kept
	count    int
	previous int64 // the time of the bar before
	unsorted bool
	problems []Problem
	// echo makes problems quote their input, at the price of a second pass over each bar.
	echo bool

	// The bar being read.
	present uint // one bit per slot
	values  [slotCount]float64
	faults  [slotCount]*Problem
	raw     jx.Raw
}

func (r *barReader) reset(echo bool) {
	*r = barReader{columns: r.columns.Slice(0, 0), most: r.most, echo: echo}
}

// read takes any array whose syntax and depth have been checked. If the bars have problems,
// it reads them again to quote the input.
func (r *barReader) read(array jx.Raw) error {
	if err := r.readOnce(array, false); err != nil || len(r.problems) == 0 {
		return err
	}
	return r.readOnce(array, true)
}

func (r *barReader) readOnce(array jx.Raw, echo bool) error {
	r.reset(echo)
	readMember := r.readMember
	return jx.DecodeBytes(array).Arr(func(d *jx.Decoder) error {
		r.count++
		if len(r.problems) >= maxProblems {
			return d.Skip()
		}
		if isObject := d.Next() == jx.Object; r.echo || !isObject {
			raw, err := d.Raw()
			if err != nil {
				return err
			}
			r.raw = jsonbind.Unquote(skipSpace(raw), jx.Object)
			if r.raw.Type() != jx.Object {
				r.problems = append(r.problems, notObject.at(r.raw, member("bars"), index(r.count-1)))
				return nil
			}
			d = jx.DecodeBytes(r.raw)
		}
		r.present = 0
		if err := d.ObjBytes(readMember); err != nil {
			return err
		}
		r.finishBar()
		return nil
	})
}

func (r *barReader) readMember(d *jx.Decoder, key []byte) error {
	slot := slotOf(key)
	if slot < 0 {
		return d.Skip()
	}
	raw, err := d.Raw()
	raw = skipSpace(raw)
	r.present |= 1 << slot
	if isISO(slot) {
		text, _ := jsonbind.ScalarText(raw)
		r.setMoment(slot, text)
	} else if value, length := scanNumber(raw); length > 0 {
		r.setNumber(slot, value)
	} else {
		r.values[slot], r.faults[slot] = looseNumber(raw)
	}
	return err
}

func isISO(slot int) bool { return slot == slotTimestamp || slot == slotDate }

func (r *barReader) setNumber(slot int, value float64) {
	r.present |= 1 << slot
	r.values[slot], r.faults[slot] = value, nil
	if !isFinite(value) {
		r.faults[slot] = notFinite
	}
}

// looseNumber reads a number that may be inside a string.
func looseNumber(raw jx.Raw) (float64, *Problem) {
	text, ok := jsonbind.ScalarText(raw)
	if !ok {
		return 0, notFloat
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case !isFinite(value):
		return 0, notFinite
	case err != nil:
		return 0, notFloatText
	}
	return value, nil
}

func (r *barReader) setMoment(slot int, text string) {
	r.present |= 1 << slot
	r.values[slot], r.faults[slot] = 0, notISOTime
	if at, err := api.ParseMoment(api.Excerpt(text)); err == nil && !at.IsZero() {
		r.values[slot], r.faults[slot] = float64(at.First()), nil
	}
}

// asInteger holds a number, or the problem in reading it, to an integer's rules.
func asInteger(value float64, problem *Problem) (float64, *Problem) {
	switch {
	case problem == notFloat:
		return 0, notInt
	case problem == notFloatText:
		return 0, notIntText
	case problem == nil && value != math.Trunc(value):
		return 0, notWhole
	}
	return value, problem
}

// first returns the first slot of from..to-1 that the bar has, or from.
func (r *barReader) first(from, to int) (slot int, ok bool) {
	for slot := from; slot < to; slot++ {
		if r.present&(1<<slot) != 0 {
			return slot, true
		}
	}
	return from, false
}

func (r *barReader) finishBar() {
	before := len(r.problems)
	bar := indicators.Bar{Time: r.time()}
	for slot := slotOpen; slot <= slotClose; slot++ {
		if r.present&(1<<slot) == 0 {
			r.report(fieldMissing, slot)
		} else if r.faults[slot] != nil {
			r.report(r.faults[slot], slot)
		}
	}
	bar.Open, bar.High, bar.Low, bar.Close = r.values[slotOpen], r.values[slotHigh], r.values[slotLow],
		r.values[slotClose]
	bar.Volume = r.volume()
	if len(r.problems) > before {
		return
	}
	if problem := checkGeometry(bar); problem != nil {
		r.problems = append(r.problems, problem.at(r.raw, member("bars"), index(r.count-1)))
		return
	}
	r.unsorted = r.unsorted || r.count > 1 && bar.Time <= r.previous
	r.previous = bar.Time
	if r.count <= r.most {
		r.columns.Append(bar)
	}
}

func (r *barReader) time() int64 {
	slot, ok := r.first(slotTime, slotOpen)
	seconds, problem := asInteger(r.values[slot], r.faults[slot])
	switch {
	case !ok:
		r.report(fieldMissing, slot)
	case problem != nil:
		r.report(problem, slot)
	case seconds < 0:
		r.report(negative, slot)
	case seconds >= api.TimeLimit:
		r.report(milliseconds, slot)
	}
	return int64(seconds)
}

func (r *barReader) volume() float64 {
	slot, ok := r.first(slotVolume, slotCount)
	switch {
	case !ok:
		return 0
	case r.faults[slot] != nil:
		r.report(r.faults[slot], slot)
	case r.values[slot] < 0:
		r.report(negative, slot)
	}
	return r.values[slot]
}

func checkGeometry(bar indicators.Bar) *Problem {
	switch {
	case bar.High < bar.Low:
		return highBelowLow
	case bar.Open < bar.Low || bar.Open > bar.High:
		return openOutside
	case bar.Close < bar.Low || bar.Close > bar.High:
		return closeOutside
	}
	return nil
}

// report quotes the member at fault, or the bar if the member is missing.
func (r *barReader) report(problem *Problem, slot int) {
	input := r.raw
	if problem == notFinite {
		input = nil // many clients could not parse a reply that holds 1e999
	} else if r.echo {
		_ = jx.DecodeBytes(r.raw).ObjBytes(func(d *jx.Decoder, key []byte) error { // already read once
			value, err := d.Raw()
			if string(key) == slotNames[slot] {
				input = value
			}
			return err
		})
	}
	r.problems = append(r.problems, problem.at(input, member("bars"), index(r.count-1), member(slotNames[slot])))
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
