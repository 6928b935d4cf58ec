package barfile

import (
	"math"
	"slices"

	"github.com/tickside/tickside/internal/platform/decimalscan"
)

// numberEvidence is what a file's numbers reveal about its decimal mark.
type numberEvidence struct {
	point, comma markEvidence
	proven       byte // the mark that was last proved
	decimals     int  // the most in any price that is not ambiguous
	// widths counts the prices that are not ambiguous, by their decimals.
	widths [decimalscan.ExactDigits + 1]int
}

func widthOf(n number) int { return min(n.decimals, decimalscan.ExactDigits) }

type markEvidence struct {
	proof           cellRef // a number that only this decimal mark explains
	ambiguous       cellRef // a number in which it may group thousands instead
	ambiguousPrices int
}

func (c *numberEvidence) of(mark byte) *markEvidence {
	if mark == ',' {
		return &c.comma
	}
	return &c.point
}

func ambiguityFlag(mark byte, f field) rowFlags {
	if mark == ',' {
		f += fieldCount
	}
	return 1 << f
}

// addsEvidence reports whether a number may reveal something new about the decimal mark.
func (c *numberEvidence) addsEvidence(n number) bool {
	return n.ambiguous || n.mark != c.proven && n.mark != 0
}

func (c *numberEvidence) observeMark(n number, f field, line int, text string) rowFlags {
	clues := c.of(n.mark)
	if !n.ambiguous {
		clues.proof.keepFirst(line, text)
		c.proven = n.mark
		return 0
	}
	clues.ambiguous.keepFirst(line, text)
	if f != volumeField {
		clues.ambiguousPrices++
	}
	return ambiguityFlag(n.mark, f)
}

// forget discards the evidence from a row that is left out.
func (c *numberEvidence) forget(line int) {
	for _, cell := range []*cellRef{&c.point.proof, &c.point.ambiguous, &c.comma.proof, &c.comma.ambiguous} {
		cell.forget(line)
	}
	c.proven = 0
}

func (c *numberEvidence) observeWidth(price number) {
	if !price.ambiguous {
		c.decimals = max(c.decimals, price.decimals)
		c.widths[widthOf(price)]++
	}
}

// lacksDecimals reports whether the file's last price has fewer decimals than
// all the others share. If those differ, its writer trims trailing zeros.
func (c *numberEvidence) lacksDecimals(last number) bool {
	others := c.widths
	for _, mark := range decimalMarks {
		width := 3 // of a ambiguous price, unless its mark is known to group thousands
		if c.of(otherMark(mark)).proof.seen() {
			width = 0
		}
		others[width] += c.of(mark).ambiguousPrices
		if last.ambiguous && last.mark == mark {
			last.decimals = width
		}
	}
	others[widthOf(last)]--
	isUsed := func(count int) bool { return count > 0 }
	narrowest := slices.IndexFunc(others[:], isUsed)
	return widthOf(last) < narrowest && !slices.ContainsFunc(others[narrowest+1:], isUsed)
}

// resolveDecimalMark corrects ambiguous numbers, and returns the most decimals in a price.
func (t *table) resolveDecimalMark(setting byte) (int, error) {
	mark, err := t.chooseDecimalMark(setting)
	if err != nil {
		return 0, err
	}
	if grouping := otherMark(mark); t.numbers.of(grouping).ambiguous.seen() {
		t.ungroupActions(grouping)
		for f, column := range t.columns() {
			flag := ambiguityFlag(grouping, field(f))
			for i, note := range t.notes {
				if note.flags&flag != 0 {
					column[i] = math.Round(column[i] * 1000)
				}
			}
		}
	}
	if t.numbers.of(mark).ambiguousPrices > 0 {
		return max(t.numbers.decimals, 3), nil
	}
	return t.numbers.decimals, nil
}

func (t *table) chooseDecimalMark(setting byte) (byte, error) {
	point, comma := &t.numbers.point, &t.numbers.comma
	switch {
	case point.proof.seen() && comma.proof.seen():
		earlier, later := point.proof, comma.proof
		if earlier.line > later.line {
			earlier, later = later, earlier
		}
		return 0, later.errorf("has a different decimal mark from %s on line %d; write all numbers one way",
			quote(earlier.text), earlier.line)
	case comma.proof.seen():
		return ',', nil
	case point.proof.seen(), t.pointByForm && point.ambiguous.seen():
		return '.', nil
	case setting != 0:
		return setting, nil
	}
	for _, doubt := range []cellRef{point.ambiguous, comma.ambiguous} {
		if doubt.seen() {
			return 0, doubt.errorf(
				"could have three decimals or a thousands separator; set --decimal-mark point or --decimal-mark comma")
		}
	}
	return '.', nil
}
