# 餐厅助手：按菜系、商圈和人均消费找餐厅，回答问题，订座。
domain 餐厅 language zh
entities 餐厅 from "restaurants.csv" key 名称

slot 名称 informable requestable called "名称", "名字", "店名"
slot 菜系 informable requestable called "菜系", "口味"
slot 商圈 informable requestable called "商圈", "区域", "位置"
slot 人均 informable requestable is number called "人均消费", "人均", "价格", "预算"
slot 包间 informable requestable is flag called "包间", "包厢"
slot 电话 requestable called "电话", "电话号码", "联系方式"
slot 地址 requestable

synonym "川菜": "四川菜", "川味"
synonym "粤菜": "广东菜"
synonym "湘菜": "湖南菜"
synonym "日料": "日本菜", "日本料理"

intent hello, bye, thankyou, inform, request, confirm, affirm, negate, deny, reqalts
intent repeat, restart, cancel
intent inform:
    "[帮我](找|推荐)(个|一家)(餐厅|饭馆|吃饭的地方)"
    "[我]想吃{菜系}"
intent request(地址): "(在哪里|怎么走)"
intent request(人均): "(多少钱|贵不贵)"

action hello: "您好！想吃什么菜，在哪个商圈？"
action offer: "推荐{名称}，{商圈}的{菜系}，人均{人均}元。"
action request(菜系): "想吃什么菜？"
action request(商圈): "想在哪个商圈吃？"
action inform(人均): "{名称}人均{人均}元。"

if user confirm(slot) then inform(slot)

slot 人数 is number
slot 日期 is date
slot 时间 is time

intent 订座:
    "[(帮我|我想|我要)](订|预订|预约)[个](位|位子|座|桌)"
    "[(帮我|我想|我要)](订|预订)[{日期}][{时间}][{人数}个人]的(位子|座位)"
    "就(这家|它)[了]，订吧"

action 预订 needs 名称, 人数, 日期, 时间 confirms calls reserve returns 订单号:
    "已为您订好{名称}，订单号{订单号}。"
action request(人数): "请问几位？"
action request(日期): "订哪一天？"
action request(时间): "几点到？"
action confirm(预订): "{名称}，{日期} {时间}，{人数}位，确认预订吗？"

if user 订座 then 预订

test "找餐厅，问电话"
    user "找中关村的川菜馆，人均五十以下"
    system offer says "椒麻记"
    user "电话是多少？"
    system inform(电话) says "010-00000102"
    user "有包间吗？"
    system inform(包间) says "没有"
    user "是在国贸吗？"
    system inform(商圈) says "不是"

test "换一家"
    user "我想在中关村吃四川菜"
    system offer says "蜀香小院"
    user "还有别的吗"
    system offer says "椒麻记"

test "订座，中途改人数"
    user "三里屯有火锅吗"
    system offer says "九格沸腾"
    user "帮我订明天晚上七点半的位子"
    system request(人数)
    user "四个人"
    system confirm(预订) says "19:30，4位"
    user "不对，是六个人"
    system confirm(预订) says "6位"
    user "好的"
    system 预订
