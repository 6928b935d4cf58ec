package barfile

import "math"

// numberClues is what a file's numbers have shown of its decimal mark.
type numberClues struct {
	point, comma markClues
	decimals     int // the most in any price that is not doubtful
}

type markClues struct {
	proof         sighting // a number that only this decimal mark explains
	doubt         sighting // a number in which it may group thousands instead
	doubtfulPrice bool
}

func (c *numberClues) of(mark byte) *markClues {
	if mark == ',' {
		return &c.comma
	}
	return &c.point
}

func doubtFlag(mark byte, f field) rowFlags {
	if mark == ',' {
		f += fieldCount
	}
	return 1 << f
}

func (c *numberClues) observe(n number, f field, line int, text string) rowFlags {
	clues := c.of(n.mark)
	if n.doubtful {
		clues.doubt.note(line, text)
		clues.doubtfulPrice = clues.doubtfulPrice || f != volumeField
		return doubtFlag(n.mark, f)
	}
	if n.mark != 0 {
		clues.proof.note(line, text)
	}
	if f != volumeField && n.decimals > c.decimals {
		c.decimals = n.decimals
	}
	return 0
}

// lacksDecimals reports whether a price has fewer decimals than some other may have.
func (c *numberClues) lacksDecimals(n number) bool {
	if n.doubtful && c.of(otherMark(n.mark)).proof.seen() {
		n.decimals = 0
	}
	mayHaveThree := c.point.doubtfulPrice && !c.comma.proof.seen() || c.comma.doubtfulPrice && !c.point.proof.seen()
	return n.decimals < c.decimals || mayHaveThree && n.decimals < 3
}

// settleDecimalMark puts doubtful numbers right, and returns the most decimals in a price.
func (t *table) settleDecimalMark(setting byte) (int, error) {
	mark, err := t.chooseDecimalMark(setting)
	if err != nil {
		return 0, err
	}
	if grouping := otherMark(mark); t.numbers.of(grouping).doubt.seen() {
		for f, column := range t.columns() {
			flag := doubtFlag(grouping, field(f))
			for i, note := range t.notes {
				if note.flags&flag != 0 {
					column[i] = math.Round(column[i] * 1000)
				}
			}
		}
	}
	if t.numbers.of(mark).doubtfulPrice {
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
		return 0, later.errorf("has another decimal mark than %s on line %d; write all numbers one way", quote(earlier.text), earlier.line)
	case comma.proof.seen():
		return ',', nil
	case point.proof.seen(), t.pointByForm && point.doubt.seen():
		return '.', nil
	case setting != 0:
		return setting, nil
	}
	for _, doubt := range []sighting{point.doubt, comma.doubt} {
		if doubt.seen() {
			return 0, doubt.errorf("could have three decimals or a thousands separator; set --decimal-mark point or --decimal-mark comma")
		}
	}
	return '.', nil
}
