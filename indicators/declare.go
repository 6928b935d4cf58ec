package indicators

import "errors"

// Shorthands for the parts that many series declare alike.

// The units of series.
const (
	inPrice      = "price"
	inPercent    = "percent"
	inVolume     = "volume"
	inDegrees    = "degrees"
	asRatio      = "ratio"
	asScore      = "unitless"
	asFlag       = "0 or 1"
	asDirection  = "1 or -1"
	zeroTo100    = "0 to 100"
	plusMinus100 = "-100 to 100"
)

// lengthOnly is the parameter list of a type that takes nothing but a length.
func lengthOnly(byDefault int) []Param { return []Param{lengthParam(byDefault)} }

func lengthParam(byDefault int) Param { return window("length", byDefault, "Bars in the window.") }

func signalParam(byDefault int) Param {
	return window("signal", byDefault, "Bars in the average that makes the signal line.")
}

func fastSlowParams(fast, slow int) []Param {
	return []Param{
		window("fast", fast, "Bars in the fast EMA; less than slow."),
		window("slow", slow, "Bars in the slow EMA."),
	}
}

func checkFastBelowSlow(a Args) error {
	if a.Int("fast") >= a.Int("slow") {
		return errors.New("fast must be less than slow")
	}
	return nil
}

// checkIncreasing requires that three windows rise strictly.
func checkIncreasing(first, second, third string) func(Args) error {
	return func(a Args) error {
		if a.Int(first) >= a.Int(second) || a.Int(second) >= a.Int(third) {
			return errors.New(first + ", " + second + ", and " + third + " must increase")
		}
		return nil
	}
}

// sumOfWindows counts the bars of the named windows, plus extra.
func sumOfWindows(extra int, names ...string) func(Args) int {
	return func(a Args) int {
		bars := extra
		for _, name := range names {
			bars += a.Int(name)
		}
		return bars
	}
}

// lengthPlus counts length + extra bars.
func lengthPlus(extra int) func(Args) int { return sumOfWindows(extra, "length") }

// byLength adapts a kernel that takes the length and gives one series.
func byLength(kernel func(*Frame, int) []float64) func(*Frame, Args) Result {
	return func(f *Frame, a Args) Result { return seriesResult(kernel(f, a.Int("length"))) }
}

func seriesResult(columns ...[]float64) Result { return Result{Columns: columns} }
