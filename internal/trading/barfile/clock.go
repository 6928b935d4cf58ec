package barfile

import (
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/decimalscan"
)

// clock is a time of day and its zone, if any.
type clock struct {
	writtenZone
	seconds int64
	written bool // false for a bare date
}

// writtenZone is what a time says of its zone.
type writtenZone struct {
	zoneName string // such as America/New_York
	offset   int16  // minutes east of UTC
	absolute bool   // offset is known
}

// clockSuffix is what follows the digits of a time of day.
type clockSuffix struct {
	text     string
	meridiem byte // 'a', 'p' or 0
	zone     writtenZone
}

// clockReader reads times of day. Rows repeat their suffix, so the last one is kept.
type clockReader struct{ suffix clockSuffix }

// read reads 9:30, 09:30:00.000, 093000 or 9:30 PM, then any zone.
// Fractions of a second are dropped.
func (r *clockReader) read(text string, c *clock) bool {
	var minute, second uint64
	hour, digits := decimalscan.AddDigits(0, text, 0)
	text = text[digits:]
	switch digits {
	case 1, 2:
		var hasMinute bool
		minute, text, hasMinute = cutClockPart(text)
		if !hasMinute && !strings.HasSuffix(strings.ToLower(text), "m") {
			return false
		}
		second, text, _ = cutClockPart(text)
	case 4:
		hour, minute = hour/100, hour%100
	case 6:
		hour, minute, second = hour/10000, hour/100%100, hour%100
	default:
		return false
	}
	if len(text) > 1 && (text[0] == '.' || text[0] == ',') {
		text = text[1+countDigits(text[1:]):]
	}
	if text != "" {
		if text != r.suffix.text && !r.readSuffix(text) {
			return false
		}
		if meridiem := r.suffix.meridiem; meridiem != 0 {
			if hour > 12 || hour == 0 && meridiem == 'p' {
				return false
			}
			hour %= 12
			if meridiem == 'p' {
				hour += 12
			}
		}
		if r.suffix.zone != (writtenZone{}) {
			c.writtenZone = r.suffix.zone
		}
	}
	c.seconds, c.written = int64(hour*api.Hour+minute*api.Minute+second), true
	return minute < 60 && second < 60 && c.seconds <= api.Day
}

func cutClockPart(text string) (value uint64, rest string, ok bool) {
	if len(text) < 3 || text[0] != ':' && text[0] != '.' || !isDigit(text[1]) || !isDigit(text[2]) {
		return 0, text, false
	}
	return uint64(text[1]-'0')*10 + uint64(text[2]-'0'), text[3:], true
}

func (r *clockReader) readSuffix(text string) bool {
	suffix, zone := clockSuffix{text: text}, strings.TrimSpace(text)
	word, rest, _ := strings.Cut(strings.ReplaceAll(zone, "\u00a0", " "), " ")
	word = strings.ToLower(word)
	switch word {
	case "am", "a.m.", "pm", "p.m.":
		suffix.meridiem, zone = word[0], rest
	}
	if !parseZone(zone, &suffix.zone) {
		return false
	}
	r.suffix = suffix
	return true
}

// zoneHours leaves out abbreviations with several meanings, such as IST, CST and BST.
var zoneHours = map[string]int16{
	"Z": 0, "z": 0, "UTC": 0, "GMT": 0, "utc": 0, "gmt": 0,
	"EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8,
	"JST": 9,
}

// parseZone reads nothing, Z, +05:30, GMT-0500, EST or America/New_York.
func parseZone(text string, z *writtenZone) bool {
	if text == "" {
		return true
	}
	if hours, ok := zoneHours[text]; ok {
		z.offset, z.absolute = hours*60, true
		return true
	}
	if strings.Contains(text, "/") && text[0] >= 'A' && text[0] <= 'Z' {
		z.zoneName = text
		return true
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "GMT"), "UTC")
	text, _, _ = strings.Cut(text, " ") // a name after an offset only repeats it
	if text == "" || text[0] != '+' && text[0] != '-' {
		return false
	}
	hours, minutes, hasColon := strings.Cut(text[1:], ":")
	if !hasColon {
		minutes = "00"
		if len(hours) == 4 {
			hours, minutes = hours[:2], hours[2:]
		}
	}
	if len(hours) > 2 || len(minutes) != 2 || !allDigits(hours) || !allDigits(minutes) || atoi(hours) > 14 ||
		atoi(minutes) > 59 {
		return false
	}
	z.offset, z.absolute = int16(atoi(hours)*60+atoi(minutes)), true
	if text[0] == '-' {
		z.offset = -z.offset
	}
	return true
}
