#include "report/compare/comparison_text.h"

#include <gtest/gtest.h>

#include "support/parts.h"

namespace tutti::test {
namespace {

Comparison awkward_comparison() {
  return {true,
          {"a_b"},
          {"snr"},
          {{"=é\033\n", {}, {""}, {{8.5}}},
           {"[\\x{&%}--", {"1", "2"}, {"\"$~\""}, {{-16.256, 0.125001}}}}};
}

TEST(ComparisonText, ATableLinesUpAndCannotSteerTheTerminal) {
  EXPECT_EQ(as_table(awkward_comparison()),
            "run         a_b  runs  snr\n"
            "=é\\x1b\\x0a  -    -     8.50\n"
            "[\\x{&%}--   $~   2     -16.26 ± 0.13\n");
}

TEST(ComparisonText, CsvKeepsEveryDigitAndHoldsNoFormula) {
  EXPECT_EQ(as_csv(awkward_comparison()),
            "\"run\",\"a_b\",\"runs\",\"snr\",\"snr.deviation\"\n"
            "\"'=é\033\n\",,,8.5,\n"
            "\"[\\x{&%}--\",\"$~\",2,-16.256,0.125001\n");
}

TEST(ComparisonText, NamesStayTextInLatex) {
  EXPECT_EQ(as_latex(awkward_comparison()), R"(\begin{tabular}{llcc}
\toprule
run & a\_b & runs & snr \\
\midrule
=é\textbackslash{}x1b\textbackslash{}x0a & -- & -- & $8.50$ \\
{[\textbackslash{}x\{\&\%\}-{}-} & \$\textasciitilde{} & 2 & $-16.26 \pm 0.13$ \\
\bottomrule
\end{tabular}
)");
}

}  // namespace
}  // namespace tutti::test
