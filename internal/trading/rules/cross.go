package rules

import "math/bits"

func (o ordering) tiedAt(bar int) bool { return o.atLeast.At(bar) && o.atMost.At(bar) }

// crosses holds where the first number is above the second, and was below it when they last
// differed. A missing value in between ends the search. It is missing if this bar or the one before is.
func (o ordering) crosses() wordFunc {
	var carry uint64
	return func(i int) (uint64, uint64) {
		atLeast, atMost := o.atLeast[i], o.atMost[i]
		// In this addition a bar that is below starts a carry, a tie passes it on, and any other
		// bar ends it. So a carry reaches just those bars whose last unequal bar was below.
		below, tied := atMost&^atLeast, atMost&atLeast
		var sum uint64
		sum, carry = bits.Add64(atMost, below, carry)
		wasBelow := sum ^ tied
		wasKnown := o.atLeast.earlier(i, 1) | o.atMost.earlier(i, 1)
		return wasBelow &^ atMost, (atLeast | atMost) & wasKnown
	}
}
