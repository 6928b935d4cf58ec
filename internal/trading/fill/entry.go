package fill

// After is the part of a bar that counts against a position whose entry order filled inside it, at price.
// The bar does not say in which order its prices came. So all of the move against the position counts. The move in its
// favour counts only as far as it must have come later: all of it after a stop order, and up to the close after a
// limit order.
func After(long, limit bool, price, closing float64, bar Bar) Bar {
	bar.Open = price
	switch {
	case limit && long:
		bar.High = max(price, closing)
	case limit:
		bar.Low = min(price, closing)
	}
	return bar
}
