//go:build talib

package kernels

// #cgo LDFLAGS: -l:libta-lib.a -lm
// #include <malloc.h>
// #include <ta-lib/ta_libc.h>
import "C"

import (
	"fmt"
	"sync"

	"github.com/tickside/tickside/indicators"
)

var initialise = sync.OnceValue(func() C.TA_RetCode {
	// TA-Lib allocates scratch columns at each call. Have glibc keep them, as our
	// pool keeps ours, so that its time includes no page faults.
	const kept = 32 << 20
	C.mallopt(C.M_MMAP_THRESHOLD, kept)
	C.mallopt(C.M_TRIM_THRESHOLD, kept)
	return C.TA_Initialize()
})

// TALib computes TA-Lib's counterpart of an indicator into out, which has three
// columns as long as the bars. Parameters and columns are in the indicator's
// order, and psar has one for both sides. Each begins with the value of bar first.
func TALib(in indicators.Indicator, bars indicators.Bars, out [3][]float64) (first int, err error) {
	if code := initialise(); code != C.TA_SUCCESS {
		return 0, fmt.Errorf("TA-Lib did not start: code %d", code)
	}
	values := in.Values()
	window := func(i int) C.int { return C.int(values[i].Number) }
	factor := func(i int) C.double { return C.double(values[i].Number) }
	pointer := func(column []float64) *C.double { return (*C.double)(&column[0]) }
	high, low, price, volume := pointer(bars.High), pointer(bars.Low), pointer(bars.Close), pointer(bars.Volume)
	a, b, c := pointer(out[0]), pointer(out[1]), pointer(out[2])
	last := C.int(bars.Len() - 1)
	var begin, count C.int
	var code C.TA_RetCode
	switch in.Type {
	case "sma":
		code = C.TA_SMA(0, last, price, window(0), &begin, &count, a)
	case "ema":
		code = C.TA_EMA(0, last, price, window(0), &begin, &count, a)
	case "wma":
		code = C.TA_WMA(0, last, price, window(0), &begin, &count, a)
	case "dema":
		code = C.TA_DEMA(0, last, price, window(0), &begin, &count, a)
	case "tema":
		code = C.TA_TEMA(0, last, price, window(0), &begin, &count, a)
	case "t3":
		code = C.TA_T3(0, last, price, window(0), 0.7, &begin, &count, a)
	case "kama":
		code = C.TA_KAMA(0, last, price, window(0), &begin, &count, a)
	case "linreg":
		code = C.TA_LINEARREG(0, last, price, window(0), &begin, &count, a)
	case "rsi":
		code = C.TA_RSI(0, last, price, window(0), &begin, &count, a)
	case "macd":
		code = C.TA_MACD(0, last, price, window(0), window(1), window(2), &begin, &count, a, b, c)
	case "bbands":
		code = C.TA_BBANDS(0, last, price, window(0), factor(1), factor(1), C.TA_MAType_SMA, &begin, &count, b, a, c)
	case "atr":
		code = C.TA_ATR(0, last, high, low, price, window(0), &begin, &count, a)
	case "adx":
		code = C.TA_ADX(0, last, high, low, price, window(0), &begin, &count, c)
	case "stoch":
		code = C.TA_STOCH(0, last, high, low, price, window(0), window(2), C.TA_MAType_SMA, window(1), C.TA_MAType_SMA,
			&begin, &count, a, b)
	case "cci":
		code = C.TA_CCI(0, last, high, low, price, window(0), &begin, &count, a)
	case "mfi":
		code = C.TA_MFI(0, last, high, low, price, volume, window(0), &begin, &count, a)
	case "willr":
		code = C.TA_WILLR(0, last, high, low, price, window(0), &begin, &count, a)
	case "obv":
		code = C.TA_OBV(0, last, price, volume, &begin, &count, a)
	case "aroon":
		code = C.TA_AROON(0, last, high, low, window(0), &begin, &count, b, a)
	case "psar":
		code = C.TA_SAR(0, last, high, low, factor(0), factor(1), &begin, &count, a)
	default:
		return 0, fmt.Errorf("%s has no counterpart", in.Type)
	}
	if code != C.TA_SUCCESS || begin+count != last+1 {
		return 0, fmt.Errorf("%s: TA-Lib gave code %d and %d values from bar %d", in.Type, code, count, begin)
	}
	return int(begin), nil
}
