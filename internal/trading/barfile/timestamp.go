package barfile

import (
	"math"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/decimalscan"
)

// timestamp is a bar's time as written, before its zone and date order are resolved.
type timestamp struct {
	date
	clock
}

func (s *timestamp) wall() int64 { return s.midnight + s.seconds }

// notation is how a column writes times. It is chosen for the whole column,
// since one number alone may fit several.
type notation uint8

const (
	calendar notation = iota
	unixTime
	serialDays // a spreadsheet's days since 1899-12-30
)

const (
	serialOf1970 = 25569
	serialOf2100 = 73051
)

// timestampReader reads the time cells of one file.
type timestampReader struct {
	notation    notation
	clockDigits int // 4 or 6 where a separate clock column has no colons
	clocks      clockReader

	// Intraday rows repeat their date, so the last one is kept.
	lastText string
	lastDate date

	lastUnix  int64
	perSecond uint64 // the units in a second of the last Unix time
}

// read reads a whole time, or a date that a separate clock will complete.
func (r *timestampReader) read(text string, s *timestamp) (ok bool) {
	text = trim(text)
	switch r.notation {
	case unixTime:
		s.midnight, ok = r.readUnixTime(text)
		s.clock = clock{writtenZone: writtenZone{absolute: true}, written: true}
		return ok
	case serialDays:
		return parseSerial(text, s)
	}
	rest, repeated := strings.CutPrefix(text, r.lastText)
	if !repeated || r.lastText == "" || rest != "" && rest[0] != ' ' && rest[0] != 'T' {
		r.lastDate, rest, ok = parseDate(text)
		if !ok {
			r.lastText = ""
			return false
		}
		r.lastText = text[:len(text)-len(rest)]
	}
	s.date, s.clock = r.lastDate, clock{}
	if rest == "" {
		return true
	}
	if len(rest) == 2 && allDigits(text) {
		rest += "00" // yyyymmddhh, which must not pass for a Unix time
	}
	return r.clocks.read(skipToClock(rest), &s.clock)
}

// skipToClock drops what stands between a date and its time of day.
func skipToClock(text string) string {
	if len(text) > 1 && (text[0] == ' ' || text[0] == 'T') && isDigit(text[1]) {
		return text[1:]
	}
	return strings.TrimLeft(text, " Tt,_-:\u00a0")
}

// readClock completes a date with the cell of a separate clock column.
func (r *timestampReader) readClock(text string, s *timestamp) bool {
	text = trim(text)
	if r.clockDigits > 0 && allDigits(text) {
		if len(text) > r.clockDigits {
			return false
		}
		text = "000000"[:r.clockDigits-len(text)] + text // spreadsheets drop leading zeros
	}
	return s.seconds == 0 && r.clocks.read(text, &s.clock)
}

func trim(text string) string {
	if text != "" && isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return text
	}
	return strings.TrimSpace(text)
}

// readUnixTime tells seconds, milliseconds, microseconds and nanoseconds by
// size, row by row, since some archives change unit part-way. Within months of 1970 the size says nothing, so the
// unit stays that of the row before.
func (r *timestampReader) readUnixTime(text string) (int64, bool) {
	const nearEpoch = 2e7 // seconds
	text, negative := strings.CutPrefix(text, "-")
	count, digits := decimalscan.AddDigits(0, text, 0)
	if rest := text[digits:]; digits == 0 || digits > maxDigits ||
		rest != "" && (rest[0] != '.' && rest[0] != ',' || !allDigits(rest[1:])) {
		return 0, false
	}
	if r.perSecond <= 1 || max(r.lastUnix, -r.lastUnix) > nearEpoch {
		for r.perSecond = 1; digits > 10; digits -= 3 {
			r.perSecond *= 1000
		}
	}
	r.lastUnix = int64(count / r.perSecond)
	if negative {
		r.lastUnix = -r.lastUnix
	}
	return r.lastUnix, true
}

func parseSerial(text string, s *timestamp) bool {
	if countDigits(text) != 5 {
		return false
	}
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || days >= serialOf2100 {
		return false
	}
	exact := (days - serialOf1970) * api.Day
	// Five decimals of a day are good to half a second, so snap to a near minute.
	wall := math.Round(exact/api.Minute) * api.Minute
	if decimals := max(len(text)-6, 0); math.Abs(exact-wall) > max(api.Day/math.Pow10(decimals), 1)/2 {
		wall = math.Round(exact)
	}
	*s = timestamp{}
	s.seconds = timeOfDay(int64(wall))
	s.midnight, s.written = int64(wall)-s.seconds, s.seconds != 0
	return true
}

// findNotation chooses how to read a column of times from its first cells. A
// bad cell does not decide it: reading reports that cell with its line.
func findNotation(cells []string) (notation, bool) {
	var dates, serials, epochs, wholeMinutes int
	for _, cell := range cells {
		var s timestamp
		cell = trim(cell)
		if (&timestampReader{}).read(cell, &s) && (!allDigits(cell) || len(cell) == 8 || s.midnight >= 0) {
			dates++
		}
		if parseSerial(cell, &s) && s.midnight >= 0 {
			serials++
		}
		// Before March 1973, a Unix time is as short as a row number or 15012024,
		// so it must fall on a whole minute to count.
		if at, ok := new(timestampReader).readUnixTime(cell); ok && at%api.Minute == 0 &&
			!strings.ContainsAny(cell, ".,") {
			epochs++
			wholeMinutes++
		} else if ok && max(at, -at) >= 1e8 {
			epochs++
		}
	}
	switch most := len(cells)/2 + 1; {
	case wholeMinutes == len(cells) && len(cells) > 1 && dates < len(cells):
		return unixTime, true
	case dates >= most:
		return calendar, true
	case serials >= most:
		return serialDays, true
	case epochs >= most:
		return unixTime, true
	}
	return calendar, dates > 0 && !allDigits(trim(cells[0]))
}
