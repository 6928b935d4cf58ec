package indicators

// The candle patterns of three bars or more.

func threeCandlePatterns() []pattern {
	return []pattern{
		{
			typeName: "cdlmorningstar", name: "Morning star", reading: reversal, penetration: 0.3,
			description: "100: a long black body, a short one that gaps down, and a long white one that closes " +
				"well into the first.",
			forms: bullish(morningStar),
		},
		{
			typeName: "cdleveningstar", name: "Evening star", reading: reversal, penetration: 0.3,
			description: "−100: a long white body, a short one that gaps up, and a long black one that closes well" +
				" into the first.",
			forms: mirrors(bullish(morningStar)),
		},
		{
			typeName: "cdlmorningdojistar", name: "Morning doji star", reading: reversal, penetration: 0.3,
			description: "100: a morning star whose middle candle is a doji.",
			forms:       bullish(morningDojiStar),
		},
		{
			typeName: "cdleveningdojistar", name: "Evening doji star", reading: reversal, penetration: 0.3,
			description: "−100: an evening star whose middle candle is a doji.",
			forms:       mirrors(bullish(morningDojiStar)),
		},
		{
			typeName: "cdlabandonedbaby", name: "Abandoned baby", reading: reversal, penetration: 0.3,
			description: "100, or −100 for its mirror image: a morning doji star whose doji lies wholly below both" +
				" neighbours.",
			forms: eitherWay(func(a, b, c candle) conditions {
				return append(recovery(a, c), b.doji(), b.high().below(a.low()), c.low().above(b.high()))
			}),
		},
		{
			typeName: "cdltristar", name: "Tristar", reading: reversal,
			description: "100, or −100 for its mirror image: three dojis, of which the middle one gaps down and is" +
				" the lowest.",
			forms: eitherWay(func(a, b, c candle) conditions {
				return conditions{
					a.doji(), not(a.visible(b.body())), not(a.visible(c.body())),
					b.gapsDown(a), c.bottom().above(b.bottom()),
				}
			}),
		},
		{
			typeName: "cdl2crows", name: "Two crows", reading: reversal,
			description: "−100: a long white body, a black one that gaps up, and a black one from within the " +
				"second to within the first.",
			forms: bearish(func(a, b, c candle) conditions {
				return conditions{
					a.white(), a.long(), b.black(), b.close().above(a.close()), c.black(),
					c.open().below(b.open()), c.open().above(b.close()),
					c.close().above(a.open()), c.close().below(a.close()),
				}
			}),
		},
		{
			typeName: "cdlupsidegap2crows", name: "Upside gap two crows", reading: reversal,
			description: "−100: a long white body, a short black one that gaps up, and a black one that covers it " +
				"but leaves the gap open.",
			forms: bearish(func(a, b, c candle) conditions {
				return conditions{
					a.white(), a.long(), b.black(), not(b.long()), b.close().above(a.close()), c.black(),
					c.open().above(b.open()), c.close().below(b.close()), c.close().above(a.close()),
				}
			}),
		},
		{
			typeName: "cdlidentical3crows", name: "Identical three crows", reading: reversal,
			description: "−100: three falling black candles with no lower shadows, each opening at the close " +
				"before.",
			forms: bearish(func(a, b, c candle) conditions {
				return append(crows(a, b, c), b.open().within(a.equal(), a.close()),
					c.open().within(b.equal(), b.close()))
			}),
		},
		{
			typeName: "cdl3inside", name: "Three inside up or down", reading: reversal,
			description: "100, or −100 for its mirror image: a bullish harami, then a white candle that closes " +
				"above its first open.",
			forms: eitherWay(func(a, b, c candle) conditions {
				return conditions{
					a.black(), a.long(), not(b.long()), b.top().below(a.open()), b.bottom().above(a.close()),
					c.white(), c.close().above(a.open()),
				}
			}),
		},
		{
			typeName: "cdl3outside", name: "Three outside up or down", reading: reversal,
			description: "100, or −100 for its mirror image: a bullish engulfing, then a higher close.",
			forms: eitherWay(func(a, b, c candle) conditions {
				return conditions{
					a.black(), b.white(), b.close().above(a.open()), b.open().below(a.close()),
					c.close().above(b.close()),
				}
			}),
		},
		{
			typeName: "cdl3starsinsouth", name: "Three stars in the south", reading: reversal,
			description: "100: a long black candle with a long lower shadow, a smaller one that holds its low, and" +
				" a small black marubozu within that.",
			forms: bullish(func(a, b, c candle) conditions {
				return conditions{
					a.black(), b.black(), c.black(), a.long(), a.lower().above(a.body()),
					b.body().below(a.body()), b.open().above(a.close()), b.open().atMost(a.high()),
					b.low().below(a.close()), b.low().atLeast(a.low()), b.visible(b.lower()),
					c.short(), c.noLower(), c.noUpper(), c.low().above(b.low()), c.high().below(b.high()),
				}
			}),
		},
		{
			typeName: "cdl3whitesoldiers", name: "Three white soldiers", reading: reversal,
			description: "100: three rising white candles of like size with no upper shadows, each opening in or " +
				"near the body before.",
			forms: bullish(func(a, b, c candle) conditions {
				return append(advance(a, b, c), c.open().above(b.open()), c.open().atMost(b.close().plus(b.near())),
					a.noUpper(), b.noUpper(), c.noUpper(), c.long(),
					b.body().above(a.body().minus(a.far())), c.body().above(b.body().minus(b.far())))
			}),
		},
		{
			typeName: "cdladvanceblock", name: "Advance block", reading: reversal,
			description: "−100: three rising white candles whose bodies shrink or whose upper shadows grow.",
			forms: bearish(func(a, b, c candle) conditions {
				shrinks := c.body().below(b.body())
				return append(advance(a, b, c), c.open().above(b.open()), c.open().atMost(b.close().plus(b.near())),
					a.long(), a.modest(a.upper()), either(
						conditions{b.body().below(a.body().minus(a.far())), c.body().below(b.body().plus(b.near()))},
						conditions{c.body().below(b.body().minus(b.far()))},
						conditions{shrinks, b.body().below(a.body()), c.marked(c.upper())},
						conditions{shrinks, b.body().below(a.body()), b.marked(b.upper())},
						conditions{shrinks, c.upper().above(c.body())},
					))
			}),
		},
		{
			typeName: "cdlstalledpattern", name: "Stalled pattern", reading: reversal,
			description: "−100: two long rising white candles, then a short white one at the top of the second.",
			forms: bearish(func(a, b, c candle) conditions {
				return append(advance(a, b, c), a.long(), b.long(), b.noUpper(), c.short(),
					c.open().atLeast(b.close().minus(c.body()).minus(b.near())))
			}),
		},
		{
			typeName: "cdlsticksandwich", name: "Stick sandwich", reading: reversal,
			description: "100: two black candles with the same close, and between them a white one that stays " +
				"above it.",
			forms: bullish(func(a, b, c candle) conditions {
				return conditions{
					a.black(), b.white(), c.black(), b.low().above(a.close()), c.close().within(a.equal(), a.close()),
				}
			}),
		},
		{
			typeName: "cdlunique3river", name: "Unique three river", reading: reversal,
			description: "100: a long black body, a black one within it that makes a lower low, and a short white " +
				"one.",
			forms: bullish(func(a, b, c candle) conditions {
				return conditions{
					a.black(), a.long(), b.black(), b.close().above(a.close()), b.open().atMost(a.open()),
					b.low().below(a.low()), c.white(), c.short(), c.open().above(b.low()),
				}
			}),
		},
		{
			typeName: "cdlgapsidesidewhite", name: "Side-by-side white lines", reading: continuation,
			description: "100 after a gap up, and −100 after a gap down: two white candles of like size with the " +
				"same open.",
			forms: append(
				bullish(func(a, b, c candle) conditions { return append(sideBySide(b, c), b.gapsUp(a), c.gapsUp(a)) }),
				bearish(func(a, b, c candle) conditions {
					return append(sideBySide(b, c), b.gapsDown(a), c.gapsDown(a))
				})...,
			),
		},
		{
			typeName: "cdltasukigap", name: "Tasuki gap", reading: continuation,
			description: "100, or −100 for its mirror image: a white body that gaps up, then a black one of like " +
				"size that closes in the gap.",
			forms: eitherWay(func(a, b, c candle) conditions {
				return conditions{
					b.white(), c.black(), b.open().above(a.top()), c.open().below(b.close()), c.open().above(b.open()),
					c.close().below(b.open()), c.close().above(a.top()),
					b.body().minus(c.body()).below(b.near()), c.body().minus(b.body()).below(b.near()),
				}
			}),
		},
		{
			typeName: "cdlxsidegap3methods", name: "Gap three methods", reading: continuation,
			description: "100, or −100 for its mirror image: two white bodies with a gap up between them, then a " +
				"black one that fills it.",
			forms: eitherWay(func(a, b, c candle) conditions {
				return conditions{
					a.white(), b.white(), c.black(), b.open().above(a.close()),
					c.open().below(b.close()), c.open().above(b.open()),
					c.close().below(a.close()), c.close().above(a.open()),
				}
			}),
		},
		{
			typeName: "cdlhikkake", name: "Hikkake", reading: reversal, confirmable: true,
			description: "100, or −100 for its mirror image: an inside bar, then a lower high and low. ±200 at a " +
				"close beyond the inside bar within three bars.",
			forms: eitherWay(hikkake),
		},
	}
}

func longerPatterns() []pattern {
	return []pattern{
		{
			typeName: "cdlhikkakemod", name: "Modified hikkake", reading: reversal, confirmable: true,
			description: "100, or −100 for its mirror image: a hikkake whose first bar is itself an inside bar " +
				"that closes near its low. ±200 when confirmed.",
			forms: eitherWay(func(a, b, c, d candle) conditions {
				return append(hikkake(b, c, d), b.high().below(a.high()), b.low().above(a.low()),
					b.close().atMost(b.low().plus(b.near())))
			}),
		},
		{
			typeName: "cdl3blackcrows", name: "Three black crows", reading: reversal,
			description: "−100: after a white candle, three falling black ones with no lower shadows, each opening" +
				" in the body before.",
			forms: bearish(func(a, b, c, d candle) conditions {
				return append(crows(b, c, d), a.white(), a.high().above(b.close()),
					c.open().below(b.open()), c.open().above(b.close()),
					d.open().below(c.open()), d.open().above(c.close()))
			}),
		},
		{
			typeName: "cdl3linestrike", name: "Three-line strike", reading: continuation,
			description: "100, or −100 for its mirror image: three rising white candles, then a black one that " +
				"opens above them and closes below them.",
			forms: eitherWay(func(a, b, c, d candle) conditions {
				return conditions{
					a.white(), b.white(), c.white(), d.black(), b.close().above(a.close()), c.close().above(b.close()),
					b.open().atLeast(a.open().minus(a.near())), b.open().atMost(a.close().plus(a.near())),
					c.open().atLeast(b.open().minus(b.near())), c.open().atMost(b.close().plus(b.near())),
					d.open().above(c.close()), d.close().below(a.open()),
				}
			}),
		},
		{
			typeName: "cdlconcealbabyswall", name: "Concealing baby swallow", reading: reversal,
			description: "100: two black marubozu, a black candle that gaps down but reaches into the second, and " +
				"a black one that covers it.",
			forms: bullish(func(a, b, c, d candle) conditions {
				return conditions{
					a.black(), b.black(), c.black(), d.black(), a.noLower(), a.noUpper(), b.noLower(), b.noUpper(),
					c.open().below(b.close()), c.visible(c.upper()), c.high().above(b.close()),
					d.high().above(c.high()), d.low().below(c.low()),
				}
			}),
		},
		{
			typeName: "cdlbreakaway", name: "Breakaway", reading: reversal,
			description: "100, or −100 for its mirror image: a long black body, a gap down, two lower bars, and a " +
				"white one that closes in the gap.",
			forms: eitherWay(func(a, b, c, d, e candle) conditions {
				return conditions{
					a.black(), b.black(), d.black(), e.white(), a.long(), b.open().below(a.close()),
					c.high().below(b.high()), c.low().below(b.low()), d.high().below(c.high()), d.low().below(c.low()),
					e.close().above(b.open()), e.close().below(a.close()),
				}
			}),
		},
		{
			typeName: "cdlladderbottom", name: "Ladder bottom", reading: reversal,
			description: "100: three falling black candles, a black one with an upper shadow, and a white one that" +
				" closes above it.",
			forms: bullish(func(a, b, c, d, e candle) conditions {
				return conditions{
					a.black(), b.black(), c.black(), d.black(), e.white(), d.visible(d.upper()),
					b.open().below(a.open()), c.open().below(b.open()),
					b.close().below(a.close()), c.close().below(b.close()),
					e.open().above(d.open()), e.close().above(d.high()),
				}
			}),
		},
		{
			typeName: "cdlmathold", name: "Mat hold", reading: continuation, penetration: 0.5,
			description: "100: a long white body, a gap up, three short falling bodies that stay high in it, and a" +
				" white one that closes above them.",
			forms: bullish(func(a, b, c, d, e candle) conditions {
				return conditions{
					a.white(), b.black(), e.white(), a.long(), b.short(), c.short(), d.short(),
					b.close().above(a.close()), c.bottom().below(a.close()), d.bottom().below(a.close()),
					c.bottom().above(a.close().minus(a.depth())), d.bottom().above(a.close().minus(a.depth())),
					c.top().below(b.open()), d.top().below(c.top()), e.open().above(d.close()),
					e.close().above(b.high()), e.close().above(c.high()), e.close().above(d.high()),
				}
			}),
		},
		{
			typeName: "cdlrisefall3methods", name: "Rising or falling three methods", reading: continuation,
			description: "100, or −100 for its mirror image: a long white body, three short falling black ones in " +
				"its range, and a long white one that closes higher.",
			forms: eitherWay(func(a, b, c, d, e candle) conditions {
				return conditions{
					a.white(), b.black(), c.black(), d.black(), e.white(),
					a.long(), b.short(), c.short(), d.short(), e.long(),
					b.close().below(a.high()), c.close().below(a.high()), d.close().below(a.high()),
					b.open().above(a.low()), c.open().above(a.low()), d.open().above(a.low()),
					c.close().below(b.close()), d.close().below(c.close()),
					e.open().above(d.close()), e.close().above(a.close()),
				}
			}),
		},
	}
}

// recovery is a long black body, and a long white one that closes well into it.
func recovery(a, c candle) conditions {
	return conditions{a.black(), c.white(), a.long(), c.long(), c.close().above(a.close().plus(a.depth()))}
}

func morningStar(a, b, c candle) conditions {
	return append(recovery(a, c), not(b.long()), b.top().below(a.close()))
}

func morningDojiStar(a, b, c candle) conditions {
	return append(recovery(a, c), b.doji(), b.top().below(a.close()))
}

// crows are three black candles with falling closes and no lower shadows.
func crows(a, b, c candle) conditions {
	return conditions{
		a.black(), b.black(), c.black(), b.close().below(a.close()), c.close().below(b.close()),
		a.noLower(), b.noLower(), c.noLower(),
	}
}

// advance is three white candles with rising closes, of which the second opens in or near the first's body.
func advance(a, b, c candle) conditions {
	return conditions{
		a.white(), b.white(), c.white(), b.close().above(a.close()), c.close().above(b.close()),
		b.open().above(a.open()), b.open().atMost(a.close().plus(a.near())),
	}
}

func sideBySide(a, b candle) conditions {
	return conditions{a.white(), b.white(), b.body().within(a.near(), a.body()), b.open().within(a.equal(), a.open())}
}

func hikkake(a, b, c candle) conditions {
	return conditions{
		b.high().below(a.high()), b.low().above(a.low()), c.high().below(b.high()), c.low().below(b.low()),
	}
}
