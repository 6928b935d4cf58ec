package barfile

import (
	"strings"
	"time"
	"unicode"

	"github.com/tickside/tickside/internal/platform/decimalscan"
)

// date is a calendar day as written.
type date struct {
	midnight  int64 // Unix seconds; day first where swappable
	order     dateShape
	separator byte // after the first part
	// For a two-digit year: the first and last parts, and whether the date
	// could be year first instead.
	first, last uint8
	shortYear   bool
	reversible  bool
	namesMonth  bool
}

// dateShape is what one date shows about the order of day and month in its file.
type dateShape uint8

const (
	showsNothing dateShape = iota // 2024-01-02, 2 Jan 2024, 01/01/2024
	showsDayFirst
	showsMonthFirst
	swappable
)

// datePart is a number or a month's name.
type datePart struct {
	value  int
	digits int // 0 for a name
}

// parseDate reads the date that starts text and returns what follows it.
func parseDate(text string) (d date, rest string, ok bool) {
	if countDigits(text) >= 8 {
		d.midnight, ok = midnightOf(int(atoi(text[:4])), int(atoi(text[4:6])), int(atoi(text[6:8])))
		return d, text[8:], ok
	}
	var parts [3]datePart
	count := 0
	for count < len(parts) && text != "" {
		if value, digits := decimalscan.AddDigits(0, text, 0); digits > 4 {
			return d, "", false
		} else if digits > 0 {
			parts[count], text = datePart{int(value), digits}, text[digits:]
			count++
			continue
		}
		if c := text[0]; c == '-' || c == '/' || c == '.' || c == ' ' || c == ',' {
			if count == 1 && d.separator == 0 {
				d.separator = c
			}
			text = text[1:]
			if count == 0 && c == '-' {
				return d, "", false
			}
			continue
		}
		if after := strings.TrimLeftFunc(text, unicode.IsSpace); after != text {
			text = after // web pages put no-break spaces in dates
			continue
		}
		after := strings.TrimLeftFunc(text, unicode.IsLetter)
		month, known := dateWords[fold(text[:len(text)-len(after)])]
		if !known {
			return d, "", false
		}
		text = after
		if month > 0 {
			parts[count] = datePart{value: month}
			count++
		}
	}
	switch count {
	case 2:
		ok = d.setMonth(parts[0], parts[1])
	case 3:
		ok = d.setDay(parts[0], parts[1], parts[2])
	}
	return d, strings.TrimPrefix(text, "日"), ok
}

// setMonth reads 2024-01 and Jan 2024, but not 2024.01, which may be a price.
func (d *date) setMonth(year, month datePart) (ok bool) {
	if month.digits == 4 {
		year, month = month, year
	}
	d.midnight, ok = midnightOf(year.value, month.value, 1)
	return ok && year.digits == 4 && (month.digits == 0 || d.separator == '-' || d.separator == '/')
}

func (d *date) setDay(a, b, c datePart) (ok bool) {
	if a.digits == 4 {
		d.midnight, ok = midnightOf(a.value, b.value, c.value)
		return ok && c.digits > 0
	}
	year := c.value
	switch {
	case c.digits == 2:
		year += 1900
		if c.value < 50 {
			year += 100
		}
		d.shortYear, d.first, d.last = true, uint8(a.value), uint8(c.value)
		d.namesMonth = b.digits == 0
		d.reversible = a.digits == 2 && b.value <= 12 && c.value >= 1 && c.value <= 31
	case c.digits != 4:
		return false
	}
	day, month := a.value, b.value
	switch {
	case a.digits == 0:
		day, month = month, day
	case b.digits == 0 || day == month:
	case day > 12:
		d.order = showsDayFirst
	case month > 12:
		day, month, d.order = month, day, showsMonthFirst
	default:
		d.order = swappable
	}
	d.midnight, ok = midnightOf(year, month, day)
	return ok && a.digits+b.digits > 0
}

// midnightOf refuses days that do not exist, and years so far off that they must be slips.
func midnightOf(year, month, day int) (int64, bool) {
	at := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return at.Unix(), year >= 1600 && year < 2286 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || at.Day() == day)
}

// dateWords maps the words found in dates to their month, or to 0 if they add nothing.
var dateWords = func() map[string]int {
	words := map[string]int{}
	for month, names := range []string{
		"st nd rd th de mon monday tue tues tuesday wed wednesday thu thur thurs thursday fri friday sat " +
			"saturday sun sunday 年 月",
		"jan january januar janv janvier ene enero gen gennaio janeiro",
		"feb february februar fev fevr fevrier febrero febbraio fevereiro",
		"mar march marz mrz mars marzo marco mrt",
		"apr april avr avril abr abril aprile",
		"may mai mayo mag maggio maio mei",
		"jun june juni juin junio giu giugno junho",
		"jul july juli juil juillet julio lug luglio julho",
		"aug august aout ago agosto",
		"sep sept september septembre septiembre set settembre setembro",
		"oct october okt oktober octobre octubre ott ottobre out outubro",
		"nov november novembre noviembre novembro",
		"dec december dez dezember decembre dic diciembre dicembre dezembro",
	} {
		for name := range strings.FieldsSeq(names) {
			words[name] = month
		}
	}
	return words
}()
