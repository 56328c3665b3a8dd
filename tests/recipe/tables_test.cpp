#include "core/error.h"
#include "recipe/recipe.h"
#include "support/samples.h"

namespace tutti::test {
namespace {

TEST(Tables, ItemsAreNamedInMessages) {
  const Table table = parse_recipe("[t]\na = [{ x = 1 },\n{ y = 2 }]\nb = [3]", "r").table("t");
  EXPECT_EQ(message_of<InputError>([&] { table.tables("a").at(1).flag("y", false); }),
            "r:3: t.a[1].y must be true or false, not 2");
  EXPECT_EQ(message_of<InputError>([&] { table.tables("b"); }),
            "r:4: t.b[0] must be a table, not 3");
  EXPECT_TRUE(table.tables("absent").empty());
}

TEST(Tables, DefaultsReachTheResolvedRecipe) {
  const Table recipe = parse_recipe("one = {}\n[[many]]\nx = 1\n[[many]]", "r");
  for (const char* key : {"many", "one"}) {
    for (const Table& item : recipe.tables(key)) item.integer("x", 7, {});
  }
  EXPECT_EQ(recipe.to_toml(), "many = [{ x = 1 }, { x = 7 }]\n\n[one]\nx = 7\n");
}

}  // namespace
}  // namespace tutti::test
