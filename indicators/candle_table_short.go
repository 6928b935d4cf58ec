package indicators

// The candle patterns of one and two bars. A rule names its candles a, b, c… from the oldest.

func oneCandlePatterns() []pattern {
	return []pattern{
		{
			typeName: "cdldoji", name: "Doji", reading: indecision,
			description: "100: a body of at most a tenth of the usual range.",
			forms: bullish(func(a candle) conditions {
				return conditions{a.doji()}
			}),
		},
		{
			typeName: "cdldragonflydoji", name: "Dragonfly doji", reading: indecision,
			description: "100: a doji with a lower shadow and no upper one.",
			forms: bullish(func(a candle) conditions {
				return conditions{a.doji(), a.noUpper(), a.visible(a.lower())}
			}),
		},
		{
			typeName: "cdlgravestonedoji", name: "Gravestone doji", reading: indecision,
			description: "100: a doji with an upper shadow and no lower one.",
			forms: bullish(func(a candle) conditions {
				return conditions{a.doji(), a.noLower(), a.visible(a.upper())}
			}),
		},
		{
			typeName: "cdllongleggeddoji", name: "Long-legged doji", reading: indecision,
			description: "100: a doji with a shadow longer than its body.",
			forms: bullish(func(a candle) conditions {
				return conditions{
					a.doji(), either(conditions{a.lower().above(a.body())}, conditions{a.upper().above(a.body())}),
				}
			}),
		},
		{
			typeName: "cdlrickshawman", name: "Rickshaw man", reading: indecision,
			description: "100: a doji near the middle of its range, with both shadows longer than its body.",
			forms: bullish(func(a candle) conditions {
				return conditions{
					a.doji(), a.lower().above(a.body()), a.upper().above(a.body()),
					a.bottom().atMost(a.middle().plus(a.near())), a.top().atLeast(a.middle().minus(a.near())),
				}
			}),
		},
		{
			typeName: "cdltakuri", name: "Takuri", reading: reversal,
			description: "100: a doji with no upper shadow, and a lower one of more than twice its body.",
			forms: bullish(func(a candle) conditions {
				return conditions{a.doji(), a.noUpper(), a.lower().above(a.body().times(2))}
			}),
		},
		{
			typeName: "cdlbelthold", name: "Belt hold", reading: reversal,
			description: "100 if white, −100 if black: a long body with no shadow at its open.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{a.white(), a.long(), a.noLower()}
			}),
		},
		{
			typeName: "cdlclosingmarubozu", name: "Closing marubozu", reading: continuation,
			description: "100 if white, −100 if black: a long body with no shadow at its close.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{a.white(), a.long(), a.noUpper()}
			}),
		},
		{
			typeName: "cdlmarubozu", name: "Marubozu", reading: continuation,
			description: "100 if white, −100 if black: a long body with no shadows.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{a.white(), a.long(), a.noUpper(), a.noLower()}
			}),
		},
		{
			typeName: "cdllongline", name: "Long line", reading: continuation,
			description: "100 if white, −100 if black: a long body with short shadows.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{a.white(), a.long(), a.modest(a.upper()), a.modest(a.lower())}
			}),
		},
		{
			typeName: "cdlshortline", name: "Short line", reading: indecision,
			description: "100 if white, −100 if black: a short body with short shadows.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{a.white(), a.short(), a.modest(a.upper()), a.modest(a.lower())}
			}),
		},
		{
			typeName: "cdlspinningtop", name: "Spinning top", reading: indecision,
			description: "100 if white, −100 if black: a short body with both shadows longer than it.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{a.white(), a.short(), a.upper().above(a.body()), a.lower().above(a.body())}
			}),
		},
		{
			typeName: "cdlhighwave", name: "High wave", reading: indecision,
			description: "100 if white, −100 if black: a short body with both shadows more than twice as long.",
			forms: eitherWay(func(a candle) conditions {
				return conditions{
					a.white(), a.short(), a.upper().above(a.body().times(2)), a.lower().above(a.body().times(2)),
				}
			}),
		},
	}
}

func twoCandlePatterns() []pattern {
	return []pattern{
		{
			typeName: "cdlhammer", name: "Hammer", reading: reversal,
			description: "100: a short body near or below the previous low, with a long lower shadow and no upper " +
				"one.",
			forms: bullish(func(a, b candle) conditions {
				return conditions{
					b.short(), b.lower().above(b.body()), b.noUpper(), b.bottom().atMost(a.low().plus(a.near())),
				}
			}),
		},
		{
			typeName: "cdlhangingman", name: "Hanging man", reading: reversal,
			description: "−100: a short body near or above the previous high, with a long lower shadow and no " +
				"upper one.",
			forms: bearish(func(a, b candle) conditions {
				return conditions{
					b.short(), b.lower().above(b.body()), b.noUpper(), b.bottom().atLeast(a.high().minus(a.near())),
				}
			}),
		},
		{
			typeName: "cdlinvertedhammer", name: "Inverted hammer", reading: reversal,
			description: "100: a short body that gaps down, with a long upper shadow and no lower one.",
			forms: bullish(func(a, b candle) conditions {
				return conditions{b.gapsDown(a), b.short(), b.upper().above(b.body()), b.noLower()}
			}),
		},
		{
			typeName: "cdlshootingstar", name: "Shooting star", reading: reversal,
			description: "−100: a short body that gaps up, with a long upper shadow and no lower one.",
			forms: bearish(func(a, b candle) conditions {
				return conditions{b.gapsUp(a), b.short(), b.upper().above(b.body()), b.noLower()}
			}),
		},
		{
			typeName: "cdlengulfing", name: "Engulfing", reading: reversal,
			description: "100, or −100 for its mirror image: a white body that covers the black one before it. ±80" +
				" if they share an end.",
			forms: engulfing(),
		},
		{
			typeName: "cdlharami", name: "Harami", reading: reversal,
			description: "100, or −100 for its mirror image: a short body inside a long black one. ±80 if they " +
				"share an end.",
			forms: harami(func(b candle) condition { return not(b.long()) }),
		},
		{
			typeName: "cdlharamicross", name: "Harami cross", reading: reversal,
			description: "100, or −100 for its mirror image: a doji inside a long black body. ±80 if they share an" +
				" end.",
			forms: harami(candle.doji),
		},
		{
			typeName: "cdldojistar", name: "Doji star", reading: reversal,
			description: "100, or −100 for its mirror image: a doji that gaps down from a long black body.",
			forms: eitherWay(func(a, b candle) conditions {
				return conditions{a.black(), a.long(), b.doji(), b.top().below(a.close())}
			}),
		},
		{
			typeName: "cdlcounterattack", name: "Counterattack", reading: reversal,
			description: "100, or −100 for its mirror image: a long black body, then a long white one with the " +
				"same close.",
			forms: eitherWay(func(a, b candle) conditions {
				return conditions{a.black(), a.long(), b.white(), b.long(), b.close().within(a.equal(), a.close())}
			}),
		},
		{
			typeName: "cdldarkcloudcover", name: "Dark cloud cover", reading: reversal, penetration: 0.5,
			description: "−100: a long white body, then a black one that opens above its high and closes deep " +
				"within it.",
			forms: bearish(func(a, b candle) conditions {
				return conditions{
					a.white(), a.long(), b.black(), b.open().above(a.high()), b.close().above(a.open()),
					b.close().below(a.close().minus(a.depth())),
				}
			}),
		},
		{
			typeName: "cdlpiercing", name: "Piercing line", reading: reversal,
			description: "100: a long black body, then a long white one that opens below its low and closes in its" +
				" upper half.",
			forms: bullish(func(a, b candle) conditions {
				return conditions{
					a.black(), a.long(), b.white(), b.long(), b.open().below(a.low()), b.close().below(a.open()),
					b.close().above(a.close().plus(a.body().times(0.5))),
				}
			}),
		},
		{
			typeName: "cdlonneck", name: "On-neck", reading: continuation,
			description: "−100: a long black body, then a white one that opens below its low and closes at that " +
				"low.",
			forms: bearish(func(a, b candle) conditions {
				return conditions{
					a.black(), a.long(), b.white(), b.open().below(a.low()), b.close().within(a.equal(), a.low()),
				}
			}),
		},
		{
			typeName: "cdlinneck", name: "In-neck", reading: continuation,
			description: "−100: a long black body, then a white one that opens below its low and closes just " +
				"inside it.",
			forms: bearish(func(a, b candle) conditions {
				return conditions{
					a.black(), a.long(), b.white(), b.open().below(a.low()),
					b.close().atLeast(a.close()), b.close().atMost(a.close().plus(a.equal())),
				}
			}),
		},
		{
			typeName: "cdlthrusting", name: "Thrusting", reading: continuation,
			description: "−100: a long black body, then a white one that opens below its low and closes in its " +
				"lower half.",
			forms: bearish(func(a, b candle) conditions {
				return conditions{
					a.black(), a.long(), b.white(), b.open().below(a.low()),
					b.close().above(a.close().plus(a.equal())), b.close().atMost(a.close().plus(a.body().times(0.5))),
				}
			}),
		},
		{
			typeName: "cdlhomingpigeon", name: "Homing pigeon", reading: reversal,
			description: "100: a short black body inside a long black one.",
			forms: bullish(func(a, b candle) conditions {
				return conditions{
					a.black(), a.long(), b.black(), not(b.long()), b.open().below(a.open()), b.close().above(a.close()),
				}
			}),
		},
		{
			typeName: "cdlmatchinglow", name: "Matching low", reading: reversal,
			description: "100: two black candles with the same close.",
			forms: bullish(func(a, b candle) conditions {
				return conditions{a.black(), b.black(), b.close().within(a.equal(), a.close())}
			}),
		},
		{
			typeName: "cdlkicking", name: "Kicking", reading: reversal,
			description: "100, or −100 for its mirror image: a black marubozu, then a white one wholly above it.",
			forms:       eitherWay(kicking),
		},
		{
			typeName: "cdlkickingbylength", name: "Kicking by length", reading: reversal,
			description: "Kicking, signed by its longer marubozu: 100 if that is white, and −100 if black.",
			forms: withMirrors(
				bearish(kicking),
				narrowing(bullish(func(a, b candle) conditions { return conditions{b.body().above(a.body())} })),
			),
		},
		{
			typeName: "cdlseparatinglines", name: "Separating lines", reading: continuation,
			description: "100, or −100 for its mirror image: a black candle, then a white belt hold with the same " +
				"open.",
			forms: eitherWay(func(a, b candle) conditions {
				return conditions{a.black(), b.white(), b.long(), b.noLower(), b.open().within(a.equal(), a.open())}
			}),
		},
	}
}

// weakAndFull is a pattern that scores 80 if it meets the loose conditions, and 100 if it meets the strict ones too.
func weakAndFull(loose, strict func(a, b candle) conditions) []form {
	return withMirrors(scoring(80, loose), narrowing(bullish(strict)))
}

func engulfing() []form {
	strict := func(a, b candle) conditions { return conditions{b.close().above(a.open()), b.open().below(a.close())} }
	return weakAndFull(func(a, b candle) conditions {
		return conditions{
			a.black(), b.white(), b.close().atLeast(a.open()), b.open().atMost(a.close()),
			b.body().above(a.body()),
		}
	}, strict)
}

// harami is a small body within a long one.
func harami(small func(candle) condition) []form {
	strict := func(a, b candle) conditions { return conditions{b.top().below(a.open()), b.bottom().above(a.close())} }
	return weakAndFull(func(a, b candle) conditions {
		return conditions{a.black(), a.long(), small(b), b.top().atMost(a.open()), b.bottom().atLeast(a.close())}
	}, strict)
}

func kicking(a, b candle) conditions {
	return conditions{
		a.black(), b.white(), b.low().above(a.high()),
		a.long(), a.noUpper(), a.noLower(), b.long(), b.noUpper(), b.noLower(),
	}
}
