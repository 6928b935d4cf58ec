package barfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// field is a number that a bar has.
type field int

const (
	openField field = iota
	highField
	lowField
	closeField
	volumeField
	fieldCount
)

var fieldNames = [fieldCount]string{"open", "high", "low", "close", "volume"}

// synonyms holds each field's column names as nameOf gives them, best first.
// Tick volume comes before vol, which is all zeros in the files that have both.
var synonyms = [fieldCount][]string{
	names(
		"open opening o first eroffnung eroeffnung erster ouverture ouv premier apertura abertura otwarcie acilis " +
			"открытие откр 始値 开盘 开盘价 開盤 開盤價 开 시가"),
	names(
		"high highest h hi max maximum hoch hochst hoechst tageshoch haut plushaut maximo maxima massimo najwyzszy " +
			"hoog yuksek максимум макс 高値 最高 最高价 最高價 高 고가"),
	names(
		"low lowest l lo min minimum tief tiefst tagestief bas plusbas minimo minima najnizszy laag dusuk минимум " +
			"мин 安値 最低 最低价 最低價 低 저가"),
	names(
		"close closing closelast c schluss cloture fermeture cierre chiusura fechamento zamkniecie slot kapanis " +
			"закрытие 終値 收盘 收盘价 收盤 收盤價 收 종가 " +
			"last latest lasttraded ltp letzter zuletzt dernier ultimo ostatnio settle settlement price kurs cours " +
			"precio цена"),
	names(
		"volume tickvol tickvolume vol v totalvolume tradedvolume volumetraded basevolume volumefrom realvolume " +
			"sharestraded noofshares shares " +
			"totaltradedquantity tottrdqty ttltrdqnty quantity qty stuck stucke stueck stuecke volumen volumi " +
			"wolumen hacim объем 出来高 成交量 交易量 成交股數 거래량"),
}

var (
	timeNames = names(
		"date time datetime timestamp ts t d dt day unix epoch unixtime unixtimestamp opentime timeopen opendate " +
			"start starttime startdate " +
			"begin windowstart periodstart timeperiodstart tsevent bartime tradedate tradingday gmt utc gmttime " +
			"utctime localtime dtyyyymmdd week month " +
			"datum zeit uhrzeit heure fecha hora data ora czas tijd tarih дата время 日付 日期 时间 時間 " +
			"交易日期 交易时间 交易日 日期时间 날짜")
	endTimeNames = names("closetime timeclose endtime timeend end enddate periodend timeperiodend windowend barend")
	symbolNames  = names(
		"symbol ticker sym pair instrument instrumentid tradingsymbol code tscode isin secid contract product " +
			"productid market name symbole simbolo 股票代码 证券代码 代码")
	// Words that add nothing to a name, as in "Open Price" or "Cours de clôture".
	fillerWords = names("price px value rate kurs cours precio prezzo de di d")
	// Assets that prices are quoted in, likeliest last. Volume in the other asset of a pair is the bar's.
	quoteAssets = names("bnb eth btc eur gbp jpy inr busd usdc usdt usd to quote")
	// Zones that a header may name, which do not say when their clocks change.
	localZoneWords = names("et est edt ct cst cdt pt pst pdt cet cest eet eest bst ist jst msk eastern central pacific")
)

func names(list string) []string { return strings.Fields(fold(list)) }

// fold lowers case and strips accents.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r == 'ı':
			return 'i'
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
}

// wordsOf splits a heading at anything but letters, and where camelCase rises.
func wordsOf(heading string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range heading {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.FieldsFunc(fold(spaced.String()), func(r rune) bool { return !unicode.IsLetter(r) })
}

// nameOf reduces a heading such as "<OPEN>", "1. open" or "Open Price" to "open".
func nameOf(heading string) string {
	name := strings.Join(wordsOf(heading), "")
	for _, filler := range fillerWords {
		rest := strings.TrimSuffix(strings.TrimPrefix(name, filler), filler)
		if len(filler) > 3 && len(rest) > 2 {
			name = rest
		}
	}
	return name
}

// qualifiedField splits a heading such as "BidOpen", "AAPL.Open" or "Open
// (USD)" into its field and the words that qualify it.
func qualifiedField(heading string) (f field, qualifier string, ok bool) {
	words := slices.DeleteFunc(wordsOf(heading), func(word string) bool { return slices.Contains(fillerWords, word) })
	for _, shortest := range []int{3, 1} { // "C.Open" is Citigroup's open, but "bid_c" is a close
		for i, word := range slices.Backward(words) {
			for f := range fieldCount {
				if len(word) >= shortest && slices.Contains(synonyms[f], word) {
					return f, strings.Join(slices.Delete(words, i, i+1), ""), true
				}
			}
		}
	}
	name := strings.Join(words, "")
	for f, fieldName := range fieldNames {
		if rest := strings.TrimSuffix(strings.TrimPrefix(name, fieldName), fieldName); rest != name {
			return field(f), rest, true
		}
	}
	return 0, "", false
}

// isTimeName reports whether a heading names the time at which a bar starts.
func isTimeName(heading string) bool {
	words := wordsOf(heading)
	if slices.Contains(timeNames, strings.Join(words, "")) {
		return true
	}
	return !namesAnotherTime(heading) && len(words) > 1 && len(words[0]) > 2 && slices.Contains(timeNames, words[0])
}

var otherTimeWords = names("close end high low expiry expiration updated")

func namesAnotherTime(heading string) bool { return hasWord(heading, otherTimeWords...) }

func hasWord(heading string, wanted ...string) bool {
	return slices.ContainsFunc(wordsOf(heading), func(word string) bool { return slices.Contains(wanted, word) })
}
