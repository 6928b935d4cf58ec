package reference

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

var shapes = map[indicators.Shape]string{
	indicators.Series:   "One value a bar.",
	indicators.Group:    "An object of series, each with one value a bar.",
	indicators.Rows:     "One row for each bar that has a value, with its `idx` and `time`.",
	indicators.Snapshot: "A snapshot at the last bar.",
	indicators.List:     "A list, as of the last bar.",
}

var memories = map[indicators.Memory]string{
	indicators.Windowed:     "It depends on a window of bars.",
	indicators.Recursive:    "Its memory of earlier bars fades.",
	indicators.WholeHistory: "It depends on the whole history.",
}

// tradingViewDefaults has the settings of TradingView's built-in indicators, where they are not ours.
var tradingViewDefaults = map[string]string{
	"alma":       "`length=9`",
	"cci":        "`length=20`",
	"dema":       "`length=9`",
	"ema":        "`length=9`",
	"hma":        "`length=9`",
	"kc":         "a width from an ATR of 10 bars, which no parameter here gives",
	"linreg":     "`length=25`",
	"rma":        "`length=7`",
	"roc":        "`length=9`",
	"sma":        "`length=9`",
	"stoch":      "no smoothing of %K",
	"supertrend": "`length=10` and `form=tradingView`",
	"tema":       "`length=9`",
	"trix":       "`length=18`, on the logarithm of the close",
	"vwma":       "`length=20`",
	"wma":        "`length=9`",
}

// Indicators returns docs/indicators.md.
func Indicators() (string, error) {
	types, byCategory := indicators.Types(), map[indicators.Category][]string{}
	for _, name := range types {
		definition, _ := indicators.Lookup(name)
		byCategory[definition.Category] = append(byCategory[definition.Category], linkTo(name))
	}
	p := newPage("Indicators")
	p.block(
		fmt.Sprintf(
			"The %d types that [`compute`](compute.md) takes. Names are case-sensitive. "+
				"The fewest bars are for the default\n"+
				"parameters; `MIN_BARS` is a [setting](settings.md). How far back a value reaches decides whether it\n"+
				"[settles](compute.md#settling). `list_indicators` gives the same descriptions to programs.",
			len(types)))
	p.block("Each indicator of TA-Lib 0.6.4 is here under its name in lower case, with its values once settled.\n" +
		"Types that wickworks also has keep its defaults. Where TA-Lib gives 0 for an undefined ratio, most\n" +
		"types give null. `beta` and `correl` compare two columns of the same bars, and `mavp` takes its periods\n" +
		"from `ht_dcperiod`. For TA-Lib's arithmetic, such as `MAX` and `SUM`, use the rule language.")
	p.block("In the candle patterns, a white candle closes at or above its open. A body is long or short against\n" +
		"the mean of the 10 before it, and a candle has no shadow if that is under a tenth of their mean range.")
	var index [][]string
	for _, category := range slices.Sorted(maps.Keys(byCategory)) {
		index = append(index, []string{string(category), strings.Join(byCategory[category], ", ")})
	}
	p.table([]string{"Category", "Types"}, index)
	for _, name := range types {
		indicator, err := indicators.New(name)
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		p.indicator(indicator)
	}
	return p.String(), nil
}

func (p *page) indicator(indicator indicators.Indicator) {
	const operatorsMinimum = -1
	info := tools.DescribeIndicator(indicator, operatorsMinimum)
	fewest := strconv.Itoa(info.MinBars)
	if info.MinBars == operatorsMinimum {
		fewest = code("MIN_BARS")
	}
	p.block("## " + info.Type)
	p.block("**" + prose(info.Name) + ".** " + prose(info.Description) + " " + prose(info.Interpretation))
	p.block(shapes[indicator.Shape] + " " + memories[indicator.Memory] + " Fewest bars: " + fewest + ".")
	if difference, ok := tradingViewDefaults[info.Type]; ok {
		p.block("TradingView's default differs: it has " + difference + ".")
	}
	var parameters, outputs [][]string
	for _, parameter := range info.Parameters {
		parameters = append(parameters, parameterRow(parameter))
	}
	for _, output := range info.Outputs {
		if output.Path != info.Type { // a lone output is the type itself
			outputs = append(outputs, []string{code(output.Path), prose(output.Description)})
		}
	}
	p.table([]string{"Parameter", "Kind", "Default", "Meaning"}, parameters)
	p.table([]string{"Output", "Meaning"}, outputs)
}

func parameterRow(parameter api.ParameterInfo) []string {
	names := code(parameter.Name)
	for _, alias := range parameter.Aliases {
		names += " or " + code(alias)
	}
	return []string{names, parameter.Kind, indicators.Value(parameter.Default).String(), prose(parameter.Description)}
}
