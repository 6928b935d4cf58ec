package barfile

import (
	"math"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
)

// stamp is a bar's time as written, before its zone and date order are settled.
type stamp struct {
	date
	clock
}

// clock is a time of day and its zone, if any.
type clock struct {
	seconds  int64
	zoneName string // such as America/New_York
	offset   int16  // minutes east of UTC
	absolute bool   // offset is known
	written  bool   // false for a bare date
}

func (s *stamp) wall() int64 { return s.midnight + s.seconds }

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

// stampReader reads the time cells of one file.
type stampReader struct {
	notation    notation
	clockDigits int // 4 or 6 where a separate clock column has no colons

	// Intraday rows repeat their date, so the last one is kept.
	lastText string
	lastDate date
}

// read reads a whole time, or a date that a separate clock will complete.
func (r *stampReader) read(text string, s *stamp) (ok bool) {
	text = trim(text)
	switch r.notation {
	case unixTime:
		s.midnight, ok = parseUnixTime(text)
		s.clock = clock{absolute: true, written: true}
		return ok
	case serialDays:
		return parseSerial(text, s)
	}
	rest, repeated := strings.CutPrefix(text, r.lastText)
	if !repeated || r.lastText == "" || rest != "" && rest[0] != ' ' && rest[0] != 'T' {
		if r.lastDate, rest, ok = parseDate(text); !ok {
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
	return parseClock(strings.TrimLeft(rest, " Tt,_-:\u00a0"), &s.clock)
}

// readClock completes a date with the cell of a separate clock column.
func (r *stampReader) readClock(text string, s *stamp) bool {
	text = trim(text)
	if r.clockDigits > 0 && allDigits(text) {
		if len(text) > r.clockDigits {
			return false
		}
		text = "000000"[:r.clockDigits-len(text)] + text // spreadsheets drop leading zeros
	}
	return s.seconds == 0 && parseClock(text, &s.clock)
}

func trim(text string) string {
	if text != "" && isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return text
	}
	return strings.TrimSpace(text)
}

// parseUnixTime tells seconds, milliseconds, microseconds and nanoseconds by
// size, row by row, since some archives change unit part-way.
func parseUnixTime(text string) (int64, bool) {
	text, negative := strings.CutPrefix(text, "-")
	digits := countDigits(text)
	if rest := text[digits:]; digits == 0 || digits > 19 || rest != "" && (rest[0] != '.' && rest[0] != ',' || !allDigits(rest[1:])) {
		return 0, false
	}
	for digits > 10 {
		digits -= 3
	}
	if negative {
		return -atoi(text[:digits]), true
	}
	return atoi(text[:digits]), true
}

func parseSerial(text string, s *stamp) bool {
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || countDigits(text) != 5 || days >= serialOf2100 {
		return false
	}
	exact := (days - serialOf1970) * api.Day
	// Five decimals of a day are good to half a second, so snap to a near minute.
	wall := math.Round(exact/api.Minute) * api.Minute
	if decimals := max(len(text)-6, 0); math.Abs(exact-wall) > max(api.Day/math.Pow10(decimals), 1)/2 {
		wall = math.Round(exact)
	}
	*s = stamp{}
	s.seconds = int64(wall) % api.Day
	s.midnight, s.written = int64(wall)-s.seconds, s.seconds != 0
	return true
}

// parseClock reads 9:30, 09:30:00.000, 093000 or 9:30 PM, then any zone.
// Fractions of a second are dropped.
func parseClock(text string, c *clock) bool {
	var hour, minute, second int64
	digits := countDigits(text)
	switch digits {
	case 4, 6:
		hour, minute, second, text = atoi(text[:2]), atoi(text[2:4]), atoi(text[4:digits]), text[digits:]
	case 1, 2:
		hour, text = atoi(text[:digits]), text[digits:]
		var hasMinute bool
		if minute, text, hasMinute = cutClockPart(text); !hasMinute && !strings.HasSuffix(strings.ToLower(text), "m") {
			return false
		}
		second, text, _ = cutClockPart(text)
	default:
		return false
	}
	if len(text) > 1 && (text[0] == '.' || text[0] == ',') {
		text = text[1+countDigits(text[1:]):]
	}
	if text != "" {
		var ok bool
		if hour, text, ok = cutMeridiem(hour, strings.TrimSpace(text)); !ok || !parseZone(text, c) {
			return false
		}
	}
	c.seconds, c.written = hour*api.Hour+minute*api.Minute+second, true
	return minute < 60 && second < 60 && c.seconds <= api.Day
}

func cutClockPart(text string) (value int64, rest string, ok bool) {
	if len(text) < 3 || text[0] != ':' && text[0] != '.' || !isDigit(text[1]) || !isDigit(text[2]) {
		return 0, text, false
	}
	return atoi(text[1:3]), text[3:], true
}

func cutMeridiem(hour int64, text string) (hourOf24 int64, rest string, ok bool) {
	if text == "" || text[0]|' ' != 'a' && text[0]|' ' != 'p' {
		return hour, text, true
	}
	word, rest, _ := strings.Cut(strings.ReplaceAll(text, "\u00a0", " "), " ")
	switch strings.ToLower(word) {
	case "am", "a.m.":
		return hour % 12, rest, hour <= 12
	case "pm", "p.m.":
		return hour%12 + 12, rest, hour >= 1 && hour <= 12
	}
	return hour, text, true
}

// zoneHours leaves out abbreviations with several meanings, such as IST, CST and BST.
var zoneHours = map[string]int16{
	"Z": 0, "z": 0, "UTC": 0, "GMT": 0, "utc": 0, "gmt": 0,
	"EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9,
}

// parseZone reads nothing, Z, +05:30, GMT-0500, EST or America/New_York.
func parseZone(text string, c *clock) bool {
	if text == "" {
		return true
	}
	if hours, ok := zoneHours[text]; ok {
		c.offset, c.absolute = hours*60, true
		return true
	}
	if strings.Contains(text, "/") && text[0] >= 'A' && text[0] <= 'Z' {
		c.zoneName = text
		return true
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "GMT"), "UTC")
	text, _, _ = strings.Cut(text, " ") // a name after an offset only repeats it
	if text == "" || text[0] != '+' && text[0] != '-' {
		return false
	}
	hours, minutes, hasColon := strings.Cut(text[1:], ":")
	if !hasColon {
		if minutes = "00"; len(hours) == 4 {
			hours, minutes = hours[:2], hours[2:]
		}
	}
	if len(hours) > 2 || len(minutes) != 2 || !allDigits(hours) || !allDigits(minutes) || atoi(hours) > 14 || atoi(minutes) > 59 {
		return false
	}
	if c.offset, c.absolute = int16(atoi(hours)*60+atoi(minutes)), true; text[0] == '-' {
		c.offset = -c.offset
	}
	return true
}

// findNotation chooses how to read a column of times from its first cells. A
// bad cell does not decide it: reading reports that cell with its line.
func findNotation(cells []string) (notation, bool) {
	var dates, serials, epochs, wholeMinutes int
	for _, cell := range cells {
		var s stamp
		cell = trim(cell)
		if (&stampReader{}).read(cell, &s) && (!allDigits(cell) || len(cell) == 8 || s.midnight >= 0) {
			dates++
		}
		if parseSerial(cell, &s) && s.midnight >= 0 {
			serials++
		}
		// Before March 1973, a Unix time is as short as a row number or 15012024,
		// so it must fall on a whole minute to count.
		if at, ok := parseUnixTime(cell); ok && at%api.Minute == 0 && !strings.ContainsAny(cell, ".,") {
			epochs++
			wholeMinutes++
		} else if ok && at >= 1e8 {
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
